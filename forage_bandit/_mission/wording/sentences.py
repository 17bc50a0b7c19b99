"""The sentence for each reason. `Wording` fills in the fields, by the formats that it defines."""

from ..reasons import Advice, Conclusion, Ending, Halt, Purpose, Reason, Reservation, Trouble

SENTENCES: dict[Reason, str] = {
    Ending.LIMIT_REACHED: '{name} reached',
    Ending.AIM_REACHED: '{name} reached',
    Ending.SWEPT: 'the sweep is done',
    Ending.NOTHING_TO_LEARN: 'no further reading would tell more',
    Ending.WITH_CLAIM: '{ending:remarks}: {claim:remarks}',

    Halt.NO_INPUT: 'waiting for {names:list}',
    Halt.STALE_STAMPS: 'readings come with stale stamps: check use_sim_time',
    Halt.POSE_LOST: 'the pose is lost or stale',
    Halt.SENSOR_OVER_RANGE:
        'the readings are beyond valid_range: this may be a hot spot, or the sensor has failed',
    Halt.SENSOR_SILENT:
        'the sensor is silent, or sends only stale, non-finite or out-of-range readings',
    Halt.SENSOR_STUCK: 'the sensor is stuck at {value:g}',
    Halt.SENSOR_CONSTANT:
        'the sensor has read {value:g} all over the floor: it is stuck, or there is nothing to '
        'find',
    Halt.SENSOR_BELIED: 'the sensor is {fault}, beside those of the team',
    Halt.LISTENING: 'waiting to hear the sensor',
    Halt.TAKEN_OVER: "someone else's goal has the robot",
    Halt.OTHER_BUILDING:
        'the map is of another building than the readings; give the old map again, or reset to '
        'start on this one',
    Halt.BAD_MAP: '{error}',
    Halt.CUTTING_MAP: 'cutting the map into patches',
    Halt.OFF_THE_FLOOR: 'the robot is not in free space that leads to the floor',
    Halt.EMPTY_POLYGON: 'no reachable patch lies in search_polygon',
    Halt.GOALS_REFUSED: 'waiting for navigation to take a goal',
    Halt.ALL_SET_ASIDE: 'every way on is set aside; it will be tried again',
    Halt.ALL_CLOSED: 'all floor that can be reached is beyond avoid_above, or silent',
    Halt.OFF_THE_CHARGER: 'the battery is low, and not on a charger',
    Halt.PAUSED: 'call forage/resume to forage',
    Halt.INACTIVE: 'the node is not active',
    Halt.NOT_READY: 'not ready: {why:remarks}',

    Purpose.HOME: 'going home',
    Purpose.CHARGE: 'going home to charge',
    Purpose.BACK_TO_SIGNAL: 'the sensor is silent; going back to where it was heard',
    Purpose.RETRY_SILENCE: 'trying the place where the sensor fell silent again',

    Conclusion.NOTHING_READ: 'nothing has been read yet',
    Conclusion.NO_MAP: 'there is no map yet',
    Conclusion.FLAT: 'the floor is flat within the noise',
    Conclusion.NO_PEAK: 'no peak stands out yet',
    Conclusion.BEST_FOUND: 'the best spot is found',
    Conclusion.BEST_IN_DOUBT: 'a better spot may yet be found',
    Conclusion.NONE_AS_WIDE:
        'no better peak {metres:.1f} m wide or more can stand on the floor that was not read',
    Conclusion.ALL_CLEAR: 'no region of {radius:g} m radius is {side} {threshold:level}',
    Conclusion.HOT_SPOTS: '{count} hot {count:spot/spots} {side} {threshold:level}',
    Conclusion.NO_HOT_SPOT: 'no hot spot {side} {threshold:level} is proven',
    Conclusion.UNPROVEN:
        'no hot spot {side} {threshold:level} is proven, but some readings are {side} it',
    Conclusion.HIGHEST_READING: 'the {most} reading is {reading:placed}',
    Conclusion.OPEN_EXCEEDANCES:
        '{count} {count:exceedance is/exceedances are} open: {readings:first_few}',
    Conclusion.REFUTED_EXCEEDANCES:
        '{count} {count:exceedance was/exceedances were} refuted by a longer look: '
        '{readings:first_few}',
    Conclusion.NOISE_OVER:
        '{count} single {count:reading was/readings were} {side} {threshold:level}, which the '
        'noise of {noise:.2g} explains',
    Conclusion.OF_AN_EARLIER_SEARCH:
        '{count} hot {count:spot/spots} of an earlier search {count:is/are} yet to be read again',
    Conclusion.HIGH_OUTSIDE: 'outside the polygon the sensor read {reading:placed}',
    Conclusion.CLEAR_OF_HOT_SPOTS:
        '{area:.0f} m2 are clear of any such region of {radius:g} m radius or more, at '
        '{confidence:percent} confidence',
    Conclusion.ALARMS: 'an alarm at {places:places}',
    Conclusion.NOTHING_HEARD: 'nothing has been heard',
    Conclusion.NO_SOURCE: 'no source shows in the readings',
    Conclusion.NO_SOURCE_YET: 'no source shows in the readings, but one is not ruled out',
    Conclusion.NOT_PLACED: 'no source can be placed',
    Conclusion.SOURCE: 'a source lies within {radius:radius} m of {place:place}',
    Conclusion.LIKELY_SOURCE: 'a source may lie within {radius:radius} m of {place:place}',
    Conclusion.NO_OTHER_SOURCE: 'no other gives {strength:reading} or more at 1 m',
    Conclusion.STRONG_SOURCE: 'there is a source that may give {strength:level} or more at 1 m',
    Conclusion.LIKELY_STRONG_SOURCE:
        'there may be a source that may give {strength:level} or more at 1 m',
    Conclusion.RULED_OUT: 'no source of {strength:level} or more at 1 m',
    Conclusion.NOT_RULED_OUT: 'a source of {strength:level} or more at 1 m is not ruled out',
    Conclusion.CLEAR_OF_SOURCES:
        '{area:.0f} m2 are clear of one, with the first metre of the obstacles beside them, at '
        '{confidence:percent} confidence',
    Conclusion.MAPPED: '95% of the floor is mapped to within {accuracy:accuracy}{channels:for}',
    Conclusion.MAPPED_IN_PART:
        '{known:share} of the floor is mapped as asked{channels:for}, and 95% to within about '
        '{accuracy:accuracy}',
    Conclusion.TOO_LITTLE_READ: 'too little of the floor is read to state an accuracy',
    Conclusion.BEYOND_LIMIT:
        'about {share:share} of the floor is {way} {limit:amount}{channels:for}',
    Conclusion.OVER_LIMIT:
        '{name} read {reading:amount} at {place:place}, which is {way} its limit of {limit:amount}',
    Conclusion.CHANGES: '{count} {count:place has/places have} changed: {changes:changes}',
    Conclusion.COMPARED:
        '{area:.0f} m2 were read in both surveys{changed:unchanged}',
    Conclusion.UNCOMPARED_CHANNELS: 'only one of the surveys has readings{channels:for}',
    Conclusion.QUOTED: '{text}',

    Reservation.FLOOR_LEFT: '{areas:areas}',
    Reservation.NOT_COVERED: 'not covered: {areas:areas}',
    Reservation.SMALL_PART:
        'only {area:.0f} m2 can be reached and are searched; another part of the map has '
        '{largest:.0f} m2',
    Reservation.OPEN_EDGES: 'the map has open edges, so this covers the known map only',
    Reservation.NEAR_READINGS_ONLY: 'this covers only the ground near the readings',
    Reservation.MAP_GOES_ON: 'the building may go on beyond the map',
    Reservation.EDGES_GIVEN_UP:
        'edges of the map that did not open were given up, so this covers the known map only',
    Reservation.UNMAPPED:
        '{area:.0f} m2 of the polygon are not on the map, and may be reached from outside it',
    Reservation.LISTS_CUT_SHORT: 'only the first {count} places of a list are given',
    Reservation.OVER_RANGE: 'some readings were off the scale, which may be a hot spot',
    Reservation.SILENT_PLACES:
        'the sensor falls silent at {place:place}{others:more}, where the field may be beyond its '
        'range',
    Reservation.ONLY_NO_SIGNAL:
        'the sensor has given nothing but no_signal, so check that it works',
    Reservation.UNCOMPARED: 'the sensor of {names:list} is taken to read as ours',
    Reservation.MATE_LEFT_OUT: 'the sensor of {robot} is {fault}, and is left out',
    Reservation.JUST_JUMPED: 'the pose{robot:of} has just jumped',
    Reservation.LAGGING:
        'the sensor{robot:of} seems to average or to lag; set averaging_time or response_time',
    Reservation.NOT_REPEATED_YET: 'the sensor is yet to be checked where the sweep began',
    Reservation.UNREPEATED:
        'the sensor{robot:of} no longer reads {place:place} as it did, so test it and look there: '
        'it has drifted or failed, a release has come or gone, or it needs an averaging_time or a '
        'response_time',
    Reservation.NEVER_CROSSED:
        'the track never comes back to its early part, so a sensor that drifted or failed would '
        'not show',
    Reservation.FAULTY: 'the sensor{robot:of} is {fault}',
    Reservation.FROZEN:
        'the sensor{robot:of} read {value:reading} for {count} readings, and may have been dead',
    Reservation.CONSTANT:
        'the sensor{robot:of} has read {value:g} throughout, and may be dead; if that is how it '
        'reads clean air, set no_signal',
    Reservation.NEGATIVE_COUNTS: 'some readings are below zero, which no count or dose rate is',
    Reservation.SATURATION:
        'the readings rise to {value:reading} at {place:place} and are then flat or hollow, so the '
        'sensor may saturate there; if it reads higher, set valid_range',
    Reservation.NOT_FOLLOWED_UP: 'the sensor read {reading:placed}, which was not followed up',
    Reservation.BAD_FIT:
        'the readings stray from the physics of {kind} {misfit:.1f} times as far as is usual, so '
        'the radius is wider and may still be too small',
    Reservation.TOO_MANY_SOURCES: 'no more than {count} sources are told apart',
    Reservation.FURTHER_SOURCE: 'a further source is not ruled out',
    Reservation.OTHER_NOT_RULED_OUT:
        'another of {strength:reading} or more at 1 m is not ruled out in {area:area} m2',
    Reservation.OUTSHONE:
        'in {area:area} m2 the reading is so high that one of that strength could hide in it',
    Reservation.NO_POINT:
        'the source at {place:place} is no point, but spread over about {radius:radius} m',
    Reservation.DIRECTION_ONLY:
        'the source at {place:place} seems to lie beyond the readings, which give only its '
        'direction: from {middle:place} toward that place, likely within {degrees:.0f} degrees',
    Reservation.RAISED_GROUND:
        'the reading is about {times:.1f} times the background within {radius:radius} m of '
        '{place:place}, which is taken for the ground and not for a source',
    Reservation.ASSUMPTIONS:
        'this assumes that a source is within {rise:g} m of the height of the sensor, that its '
        'container lets {share:.0%} through, and that the sensor does not '
        'saturate{hearing:hearing}',
    Reservation.ONE_LEAK: 'one steady leak is assumed',
    Reservation.PLUME_MAY_PASS: 'a plume can pass over the sensor, so this is no all-clear',
    Reservation.NO_WIND: 'no wind was measured, so gas is taken to spread alike in all directions',
    Reservation.MATES_SOURCE:
        '{robot} has found a source that the others did not read; it says: {claim:remarks}',
    Reservation.MATES_HOT_SPOTS:
        'the log of {robot} has {count} hot {count:spot/spots} that the logged readings do not '
        'show; those say: {claim:remarks}',
    Reservation.MATES_EXCEEDANCES:
        'the log of {robot} has readings beyond the threshold that were not followed up; the '
        'logged readings say: {claim:remarks}',
    Reservation.LOGS_DISAGREE:
        'the logs disagree: {robot} has located a source at {places:places}, which may have come '
        'or gone between their readings; all together they say: {claim:remarks}',
    Reservation.CHANNEL_UNHEARD: 'nothing has been read{channels:for}',
    Reservation.CHANNEL_CONSTANT:
        'the readings have never varied{channels:for}, so the sensor may be dead',
    Reservation.TOO_MANY_CHANNELS: 'any channel after the first {count} is left out',

    Advice.ERROR_CODE:
        'readings of {value:g} lie far from all others: if they are no measurements, set '
        'no_signal or valid_range',
    Advice.WIND_MIRRORED: 'the wind is left out: its left and right are swapped',
    Advice.WIND_TOO_WEAK:
        "the wind is left out: it does not feel the robot's driving, so set wind_is_apparent to "
        'false if it allows for that itself',
    Advice.WIND_TOO_STRONG:
        'the wind is left out: it feels the driving {gain:.1f} times too strongly, so check that '
        "it is in m/s and that the robot's motion is taken off",
    Advice.WIND_REVERSED: 'the wind is left out: its sign is wrong, so add 3.14 to wind_yaw',
    Advice.WIND_TURNED:
        'the wind is left out: it is turned, so check its frame or add {angle:.1f} to wind_yaw',

    Trouble.TIME_JUMPED: 'time jumped back by {seconds:.3g} s',
    Trouble.PEAK_FADED: 'the peak has faded or moved, so earlier readings no longer count',
    Trouble.SEARCHING_AGAIN: 'searching again, since the peak has faded or moved',
    Trouble.PULLS_BELIED:
        '{count} pulls did not hold when their place was read again, and no longer count',
    Trouble.MAP_MOVED: 'the map has moved by {metres:.1f} m',
    Trouble.MAP_TURNED:
        'the map has turned by {degrees:.1f} degrees, and moved by up to {metres:.1f} m',
    Trouble.MAP_BENT: 'the map has bent, and moved by up to {metres:.1f} m',
    Trouble.MAP_REDRAWN: 'the map was redrawn',
    Trouble.POSE_JUMPED: 'the pose has jumped by {metres:.1f} m',
    Trouble.READINGS_SHIFTED: 'the readings were moved with the map, by {metres:.1f} m',
    Trouble.READINGS_TURNED: 'the readings were moved with the map, by up to {metres:.1f} m',
    Trouble.READINGS_STALE: 'earlier readings {moved:moved}no longer clear the floor',
    Trouble.READINGS_THINNED:
        'earlier readings {moved:moved}count once a patch until it is read again',
    Trouble.MESSAGE_DROPPED: 'a message of the team was dropped: {error}',
    Trouble.CHANNEL_UNSHARED:
        'the team shares only its first channel, so each robot maps {names:list} only where it '
        'drives itself',
    Trouble.MATE_RESTARTED: 'a mate has begun afresh, so the floor is checked again',
    Trouble.READINGS_LEFT_OUT: 'the sensor of {robot} is {fault}, and its readings are left out',
    Trouble.GOAL_REFUSED: 'the goal ({x:.2f}, {y:.2f}) was refused, though another was taken',
    Trouble.GOAL_OBSTRUCTED: 'the goal ({x:.2f}, {y:.2f}) was obstructed',
    Trouble.GOAL_ABORTED: 'the goal ({x:.2f}, {y:.2f}) was aborted',
    Trouble.GOAL_MISSED: 'the goal ({x:.2f}, {y:.2f}) ended {metres:.1f} m short',
    Trouble.GOAL_STALLED: 'the goal ({x:.2f}, {y:.2f}) made no progress for {seconds:.0f} s',
    Trouble.TRYING_AGAIN: 'trying again',
    Trouble.NOOK_LEFT_OUT: 'leaving out its nook for {seconds:.0f} s',
    Trouble.GAP_SHUT: 'taking the narrow gap before it for shut for {seconds:.0f} s',
    Trouble.PATCH_SET_ASIDE: 'setting its patch aside for {seconds:.0f} s',
    Trouble.GOING_ROUND: 'going round for {seconds:.0f} s',
}

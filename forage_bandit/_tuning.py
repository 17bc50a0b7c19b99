"""Every constant that was chosen rather than derived, with its reason.

benchmarks/ablation.py measures what the rules of the default policy buy.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The kernel.
    smoothness: float = 2.7  # power of the Laplacian: between a cusp and a Gaussian bump
    arms_per_cell: int = 5  # a cell is then narrower than any length that is fitted
    fewest_cells: int = 200  # up to so many arms the kernel is exact
    most_cells: int = 800  # a step costs their square
    largest_cell: int = 110  # arms; memory grows with it, so beyond it cells are added
    bumps_per_cell: int = 10  # a cell and its neighbours
    blur: float = 0.35  # diffusion steps for each arm of a cell: about half a cell's width

    # The fit.
    refit_growth: float = 1.2  # of the steps between fits, so that their cost stays a small share
    new_height: float = 1.3  # a peak so much higher than the last makes the fit stale
    fitted_arms: int = 160  # bounds the cost of a fit
    usual_length: float = 3.5  # hops; decides while the readings show only noise
    length_spread: float = 0.5  # of its logarithm: a factor of three is rare
    finest_noise: float = 1e-3  # of the readings' range; a noiseless field must stay well posed

    # Noise and spikes.
    residuals_kept: int = 512  # gives the noise to 3%, and follows a change
    high_share: float = 0.3  # of the range, above which the noise is that of a peak
    opening: int = 7  # readings held back until an unknown noise has a first estimate
    odd_residual: float = 7.0  # median residuals: about five standard deviations
    spike: float = 6.0  # standard deviations between two means of an arm: never by chance
    spike_share: float = 0.25  # of the readings' range; a smaller spike can do little harm

    # Certainty.
    draws: int = 400  # gives a probability to 2.5% at worst
    most_rivals: int = 4000  # bounds the cost of drawing them
    no_chance: float = 4.5  # standard deviations, beyond which an arm is not drawn
    tolerance: float = 0.1  # of the peak's height: differences that few users mind
    lagging_tolerance: float = 0.05  # the same for a slow sensor, which flattens a peak's top
    neighbours: int = 12  # round the best arm, to be read: a peak may be sharper than the fit
    unconfirmed: tuple = (0.3, 0.25, 0.05)  # the risk in one visit; in an unread arm 1, 2 hops off
    misfit: float = 1.2  # the best arm is chosen for its luck, and a peak is sharper than the fit
    revisit: int = 10  # steps after which coming back to an arm is another visit
    stale_after: int = 30  # steps, after which the best patch of a mission is read again
    flank_depth: float = 0.6  # of a peak's height, down to which its flank is trusted to show
    widest_peak: int = 30  # hops
    caution: float = 2.0  # times the share of the floor that could hide a peak, in a mission
    surest_of_broad: float = 0.95  # while a peak half as wide as the best could hide

    # Optimism.
    exponent: float = 0.5  # of the time in the credibility level; the paper's 1 tours too soon
    rival_height: float = 1.25  # times the best peak: what must be credible on unread floor
    faintest: float = 4.0  # noises: the least height that is looked for on a flat floor
    survey_after: float = 12  # steps an arm, after which a peak one arm wide is credible too

    # The goal choice.
    setting_out: float = 10.0  # hops charged to every trip, or the nearest goal would always win
    distance_power: float = 1.5  # above 1, so that a room is finished before a far one is begun
    outward: float = 0.6  # of a hop, forgiven for leading away from the best arm: home is passed
    payback: float = 2.5  # times its detour that a goal's gain must be able to repay
    at_home: int = 4  # hops from the best arm
    eagerness: float = 1.15  # widens the limits away from home, so that trips are few and thorough
    toll: float = 1.0  # of equally short paths, take the one with the highest limits

    # Tours.
    farthest_sight: int = 5  # hops over which a reading can clear the floor
    lagging_sight: int = 2  # a slow sensor smears a flank, and a plume has none upwind
    sight_grain: float = 0.15  # of a patch; a finer obstacle still blocks the view
    detour_toll: float = 0.3  # of a hop, that is driven extra to read floor of more interest
    clear_rise: float = 4.0  # standard deviations, by which the best must stand out to be climbed
    promise: float = 0.5  # of the best one's height, above which the limits choose the goals
    least_lead: float = 0.3  # the same, from which a lesser peak is climbed
    lead_clarity: float = 2.0  # standard deviations by which it must rise above its pass
    outvoted: float = 2.5  # standard errors by which a patch's estimate may leave its own readings
    one_peak: float = 2.0  # hops from the best, within which the fit is trusted
    thin_wall: float = 2.0  # patches from the best, within which the far side of a wall is read
    first_looks: tuple = (4, 2, 1, 0)  # hops within which all is seen, while nothing stands out
    first_slack: float = 0.1  # the share of the floor that each such look may leave out
    tour_slack: float = 0.8  # of the floor that the confidence allows to be left unchecked
    no_longer_sure: float = 0.2  # below any dip that one odd reading causes
    least_hiding: float = 0.05  # less is not worth a stop
    least_rivalry: float = 1e-4  # the chance of beating the best, for which a patch is read again
    still_sure: float = 0.85  # once it was sure; else the luck of the draws would send it out
    arms_a_pull: int = 16_000  # with more patches, goals and claims are reviewed less often
    mend_every: int = 6  # pulls
    stops_drawn_in: int = 3
    least_saving: float = 0.5  # hops, for which a tour's order is changed

    # Hot spots.
    usual_radius: float = 1.5  # patches
    counted_reach: float = 0.87  # of the radius, that a stop is counted on for: passing must do
    sure_reach: float = 0.65  # the same after a short stay, since the robot may stand a little off
    overshoot: float = 0.583  # Siegmund's: the steps by which a sum passes its bound
    leeway: float = 0.2  # of the evidence that a robot gathers, which a clear place may lose
    glance: float = 2.0  # readings on a slope, if the margin is one noise
    coarse_margin: float = 2.0  # noises of a second's readings: the least margin, with a hot spot
    gauge_pulls: int = 8  # from which a noise is estimated
    usual_level: float = 0.4  # the quantile of the floor that is taken for its background
    least_noise: float = 0.5  # of the margin, in a second: so much is assumed of a hot place
    glances: float = 18.0  # times the usual look, after which a place is left undecided
    shortest_look: float = 20.0  # seconds; the bounds of that
    longest_look: float = 90.0
    short_stay: float = 6.0  # seconds at a stop, after which its rim is left to other stops
    slope: float = 0.8  # of the margin below the threshold, down to which a hot spot's slope runs
    distinct: float = 2.5  # standard deviations by which a peak must rise above its pass
    distinct_alone: float = 1.0  # the same, if it is the highest within two radii
    climb_width: float = 1.5  # the same, by which a neighbour must be able to beat the top
    pass_pulls: int = 3  # at the pass to a peak that is not yet distinct
    through_wall: float = 3.0  # patches
    flat_share: float = 0.5  # of the patches that must be read before the floor is called flat
    last_retries: float = 3.0  # times retry_after, that a sweep waits for floor that is set aside
    patrol_part: float = 0.25  # of a round, whose places count as seen equally long ago
    change_noises: float = 4.0  # standard deviations between two rounds
    change_reach: float = 2.0  # radii round a change, within which earlier readings are voided

    # Teams.
    silent_after: float = 12.0  # seconds; with a fifth lost, six in a row hardly ever are
    most_absorbed: int = 200  # rows at once, beyond which the belief is derived afresh
    calibrate_every: float = 15.0  # seconds
    crossing: float = 0.4  # metres between two readings of the same place
    crossings: int = 10  # from which a sensor may be found at fault
    crossing_weight: float = 4.0  # readings in all, from which an offset is estimated
    crossing_readings: int = 60  # more at one place add nothing: two robots never stand alike
    clear_bias: float = 2.5  # standard errors; like sensors must not be told apart by chance
    usual_gain: float = 0.4  # its spread between sensors
    most_gain: float = 4.0
    least_shift: float = 0.02  # of a sensor's range, for which the belief is derived again
    compare_pulls: int = 20  # at the peak, by a robot that has read a rival
    close_race: float = 1.5  # hops: the way between two messages, and to a waypoint
    standby: float = 180.0  # seconds that a robot with a decided floor waits to help a mate
    last_call: float = 4.0  # the same while no mate is on a tour: one may be about to set out
    elbow_room: float = 2.5  # hops between robots that stand

    # The reading store.
    raw_rows: int = 2048  # the newest readings stay as they came: 17 minutes at 2 Hz
    merged_rows: int = 8192  # keeps the state file near half a megabyte

    # The sensor.
    warp_pairs: int = 8  # of neighbours, before a logarithmic scale is considered
    warp_gain: float = 0.05  # nats a pair: less comes from any smooth peak
    warp_evidence: float = 6.0  # nats in all, against chance
    warp_squeeze: float = 0.25  # of the usual difference, that must be left at the top
    usual_confidence: float = 0.92  # to which the floor is checked when none is asked for
    checking_hops: float = 4.0  # for each patch, after which that is given up: several tours
    resting_hops: float = 12.0  # for each patch, after which a sure robot looks round again
    same_place: float = 0.2  # metres, over which even a steep field changes little
    odd: float = 3.0  # times as far out as all else, that a glitch at the very same place lies
    warm_up: int = 300  # pulls at the start that a drift may void: it bounds a false alarm's cost
    drift_places: int = 4  # in a row that must have moved the same way
    drift_share: float = 0.1  # of the readings' range; less cannot move the peak far
    wild: float = 10.0  # times the range of all else: no slope within a patch explains so much
    witnesses: int = 3  # later pulls at a place that make an earlier one a glitch
    # Pulls, and the noises by which they must fall short: a longer look finds a fainter change.
    change_windows: tuple = ((12, 4.0), (60, 1.5))
    stuck_after: float = 30.0  # seconds of one value from a noisy sensor
    stuck_pulls: int = 5  # and at least so many pulls, since a pause may take as long
    covered: float = 0.9  # the share of the floor after which one value throughout is suspect
    constant_readings: int = 80  # and at least so many, for a floor of a few patches
    hop_speed: float = 0.5  # metres a second, by which a sample period is turned into hops

    # The map.
    pocket: float = 4.0  # square metres: less room is a corner behind furniture, not a floor
    pocket_reach: float = 3.0  # metres over which the way out of a pocket is sought
    most_conflict: float = 0.3  # of the walls; moved furniture stays below, another floor above
    map_shift: float = 3.0  # metres by which a loop closure may move a running map
    cut_rate: float = 300.0  # patches a second that are cut again, however little has changed
    cut_worth: float = 20.0  # and so many for each patch that has
    least_beyond: float = 1.0  # square metres; less behind an edge of the map is speckle
    frontier_depth: float = 6.0  # metres that the floor is taken to go on: a room
    frontier_look: int = 1  # hops from an edge, at which the lidar usually sees past it
    frontier_wait: float = 12.0  # seconds at an edge before it is given up; SLAM may take ten
    unsettled: float = 0.5  # what is left of a probability while the map is in doubt

    # Corrections of the pose.
    least_jump: float = 0.6  # metres; less moves a reading into the next patch at worst
    largest_closure: float = 3.5  # metres; a longer jump is a robot that was carried or lost
    map_wait: float = 12.0  # seconds for the corrected map to come

    # The robot.
    jump: float = 2.0  # metres between two poses that mean relocalisation rather than driving
    stride: float = 0.25  # metres; a localiser that wanders by centimetres stays within it
    pose_wait: float = 0.5  # seconds that a reading waits for a later pose; AMCL sends none at rest
    longest_gap: float = 2.0  # seconds between steps or poses; a longer gap is a stall

    # Driving.
    near: float = 0.3  # metres; Nav2 calls a goal reached at 0.25
    progress: float = 0.1  # metres toward a goal that show the robot is not stuck
    resend: float = 3.0  # seconds of standstill after which an unanswered goal is taken as lost
    grace: float = 1.0  # seconds for the pose, or news of a takeover, to catch up with an outcome
    longest_backoff: float = 5.0  # seconds between goals to a stack that takes none
    strikes: int = 2  # one failure may be a restart of Nav2, or a goal of someone else's
    refusals: int = 4  # of one goal, before another is tried to see whose trouble it is
    leaps: int = 2  # failures beyond a failed waypoint, after which it is taken for a wall
    detour: int = 6  # hops that a route may add to go round a failed waypoint
    first_speed: float = 0.25  # metres a second, until the robot's own is known: a slow robot's
    longest_retry: int = 8  # times retry_after, so that a door that opens is still noticed
    assess_every: int = 10  # pulls; drawing the probability costs several steps
    assess_at_rest: int = 30  # the same, once it is sure and nothing is doubted

    # The battery.
    battery_step: float = 0.03  # the drop over which the drain is measured; many report whole %
    battery_margin: float = 2.0  # times the trip home: a detour, and a drain measured at rest
    first_drain: float = 1 / 3600  # a second, until it is measured: a battery that lasts an hour


TUNING = Tuning()

"""How a run went and where its readings come from, which a reader must know beside the answer."""

from .._mission.reasons import Advice
from .pooling import missing_mates
from .story import Story
from .wording import sentence


def warnings(story: Story) -> list[str]:
    """What is not as it should be, about the run or its files."""
    replay = story.replay
    warnings = [f'{sentence(each)}.' for each in story.words.clauses(
        each for each in story.claim.remarks if isinstance(each.reason, Advice))]
    for track in replay.tracks:
        of = replay.naming(track, '{}: ')
        well, words = track.ending()
        if not well:
            warnings.append(of + story.words.plain(words))
        warnings += track.log.problems
        if track.log.damaged_lines:
            warnings.append(f'{of}{track.log.damaged_lines:,} lines of the log are damaged, '
                            'and were skipped.')
        if replay.pooled and all(map(replay.patches.on_another_floor,
                                     track.way.places() or [replay.patches.waypoint(0)])):
            warnings.append(f'{of}No way on the map joins its floor to that of the others, so '
                            'that floor counts as unreachable. Report its log alone too.')
    if missing := missing_mates(replay.tracks):
        warnings.append(f'The log of {" and of ".join(missing)} is missing. ' + (
            'The verdict rests only on the logs that were given.' if replay.pooled else
            "The verdict is this robot's, with all that it heard from its mates. The estimate, "
            'the trail and the chart have only its own readings.'))
    return warnings


def circumstances(story: Story) -> list[str]:
    """Where the readings come from, and how each run that went well has ended."""
    replay = story.replay
    sentences = [replay.main.log.understood]
    for track in replay.tracks:
        well, words = track.ending()
        sentences += [replay.naming(track, '{}: ') + story.words.plain(each)
                      for each in (words if well else '', *track.log.notes) if each]
    return list(filter(None, sentences))

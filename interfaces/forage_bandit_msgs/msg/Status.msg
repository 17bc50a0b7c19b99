# How a mission is going: forage/status, with types.

string WAITING=waiting
string HALTED=halted
string PAUSED=paused
string TAKEN_OVER=taken_over
string ALL_BLOCKED=all_blocked
string DRIVING=driving
string SAMPLING=sampling
string RETURNING=returning
string CHARGING=charging
string FINISHED=finished

std_msgs/Header header  # in the map's frame
string state
string detail           # the reason, in words

# Of this search.
uint64 steps
float64 duration        # seconds
float64 distance        # metres

uint32 patches
uint32 set_aside
uint64 readings
uint64 dropped

bool has_best
Spot best

string FOUND=found
string CLEAR=clear
string MAPPED=mapped
string INCOMPLETE=incomplete

string verdict
string summary          # the verdict, in words
Spot[] hotspots         # the highest first; their tolerance is 0
Source[] sources        # the strongest first; empty without a source_kind
float64 exposure        # the reading, summed over the seconds of this search
float64 oldest_reading  # its age in seconds, of those on which the verdict rests; -1 if not known
Spot[] alarms           # of a patrol, until forage/acknowledge
Change[] changes        # since the round before, the widest first

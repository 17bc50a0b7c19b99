# A place that reads otherwise than in the round before, in its sensor's units.

geometry_msgs/PoseStamped pose  # where it differs most
float64 radius       # metres; how far the change reaches
string channel       # empty for the first sensor
float64 before
float64 value
float64 low          # the 95% interval of the value
float64 high
float64 probability  # that the place has changed
string bound         # as for a Spot

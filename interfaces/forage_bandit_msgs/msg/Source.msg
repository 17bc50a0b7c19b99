# A source of radiation or radio, in the sensor's units.

geometry_msgs/PoseStamped pose
float64 radius       # metres; it holds the source with a chance of 95%
float64 probability  # that the source exists
float64 strength     # the reading that it would give at 1 m in the open
float64 low          # the 95% interval of the strength
float64 high

# A place, and what is believed of the reading there, in the sensor's units.

geometry_msgs/PoseStamped pose
float64 value
float64 low          # the 95% interval of the value
float64 high
float64 probability  # that no place is better by more than the tolerance
float64 tolerance
string bound         # empty, or range or no_signal if the value is only a bound

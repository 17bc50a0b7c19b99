# A Geiger counter that sends its counts a second, not a running average of them.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    reward_type: std_msgs/msg/Float64
    valid_range: [0.0, 100000.0]   # drops a counter that overflows

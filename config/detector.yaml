# A detector that says yes or no. It should speak at a steady rate, also when it says no.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    reward_type: std_msgs/msg/Bool

# A Geiger counter that sends its counts a second.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    averaging_time: 0.0            # 60 for a driver that sends the counts of the last minute
    # source_kind: radiation       # to locate the source itself
    sensor_name: count rate
    sensor_unit: 1/s

# A radio's signal strength in dBm.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    no_signal: [0.0]               # what the driver says when it hears nothing
    # source_kind: radio           # to locate the transmitter itself
    valid_range: [-130.0, -1.0]

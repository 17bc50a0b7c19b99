# A light meter.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    reward_type: sensor_msgs/msg/Illuminance
    reward_field: illuminance
    sensor_name: illuminance
    sensor_unit: lx

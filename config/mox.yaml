# A metal-oxide gas sensor that sends its resistance. Take the times from its datasheet.
# ros2 launch forage_bandit robot.launch.py params_file:=THIS_FILE reward_topic:=TOPIC
/**:
  ros__parameters:
    navigation: nav2
    pose_source: tf
    minimize: true                 # ohms fall as gas rises
    response_time: 2.0             # seconds to 63% of a step; a t90 is 2.3 times as long
    recovery_time: 12.0

cmake_minimum_required(VERSION 3.16)
project(forage_bandit_msgs)

foreach(needed ament_cmake rosidl_default_generators action_msgs geometry_msgs std_msgs)
  find_package(${needed} REQUIRED)
endforeach()

rosidl_generate_interfaces(${PROJECT_NAME} msg/Change.msg msg/Source.msg msg/Spot.msg
  msg/Status.msg action/Search.action DEPENDENCIES geometry_msgs std_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

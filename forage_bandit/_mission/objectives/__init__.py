"""What the robot may be after. Each objective says where readings are still needed."""

"""`forage check`: whether a mission could start on this robot. It only ever listens."""

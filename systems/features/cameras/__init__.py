"""What the player sees from."""

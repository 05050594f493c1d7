"""What shoppers saw, clicked and bought, on its way into the event log."""

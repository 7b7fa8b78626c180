"""What a study's rows mean: games, actions and feedback as text, and back."""

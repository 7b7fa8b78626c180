"""What a study has found, in plain words: as a few sentences, and as one web page that needs nothing else."""

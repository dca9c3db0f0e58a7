"""Reading a job: its status, the story of one URL, and exports."""

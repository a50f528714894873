"""What a coach knows: which activity serves a subject, how much of it, and how hard."""

"""One user's folder, and opening its teams."""

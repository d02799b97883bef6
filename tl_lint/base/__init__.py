"""Source text, places, findings and wording. Nothing here knows TileLang."""

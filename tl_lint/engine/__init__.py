"""Runs rules on documents. Every front end goes through here."""

"""What an app wrote while it ran. The rules for each app are in data/stderr_apps.toml."""

"""The Django project: settings, then one app per noun."""

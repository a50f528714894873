"""From records to forecasts."""

from app_streamlit import charts

VEGA_UNITS = ("milliseconds", "seconds", "minutes", "hours", "date", "week", "month", "quarter")


def test_a_time_axis_names_a_time_or_a_day_however_short_its_span():
    """Vega's own label for the one look of a new canary would be its milliseconds, as `.664`."""
    formats = charts.time("at")["axis"]["format"]
    assert [unit for unit in VEGA_UNITS if not formats.get(unit, "").startswith(("%H", "%b"))] == []

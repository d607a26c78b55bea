import pytest

from core.sources.options import AmbiguityError


def table(*times, header="time"):
    return f"stay_id\t{header}\tHR\n" + "".join(f"A\t{time}\t80\n" for time in times)


def times_in(cohort):
    return cohort.events.time.dt.strftime("%Y-%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    "typed",
    [
        "2024-03-14T20:30:00.000",
        "2024/3/14 20:30",
        "14/03/2024 20:30",
        "3/14/24 8:30 PM",
        "14.03.2024, 20.30",
        "14 March 2024 20:30",
        "Thu, Mar 14, 2024 8:30pm",
        "14MAR2024:20:30:00",
        "202403142030",
        "20240314T203000",
        "45365.8541666667",
    ],
)
def test_the_usual_spellings_stay_as_typed(read_text, typed):
    cohort = read_text(table(typed))
    assert (times_in(cohort), cohort.stays.clock[0]) == (["2024-03-14 20:30"], "local")


@pytest.mark.parametrize(
    "typed",
    ["2024-03-14T20:30:00Z", "2024-03-15 02:00+05:30", "14/03/2024 16:30 -0400", "1710448200"],
)
def test_a_time_with_an_offset_is_an_instant(read_text, typed):
    cohort = read_text(table(typed))
    assert (times_in(cohort), cohort.stays.clock[0]) == (["2024-03-14 20:30"], "utc")


def test_the_hour_that_the_clocks_repeat_is_two_hours(read_text):
    cohort = read_text(table("2024-10-27T02:30+01:00", "2024-10-27T02:30+02:00"))
    assert times_in(cohort) == ["2024-10-27 00:30", "2024-10-27 01:30"]


def test_a_time_in_a_daylight_saving_gap_stays_as_typed(read_text):
    cohort = read_text(table("2024-03-31 02:30"), timezone="Europe/Oslo")
    assert times_in(cohort) == ["2024-03-31 02:30"]


def test_an_order_that_no_date_shows_needs_the_option(read_text):
    text = table("03/04/2024 08:00", "04/04/2024 08:00")
    with pytest.raises(
        AmbiguityError, match=r"events.csv, row 2: .*'03/04/2024 08:00'.*--date-order"
    ):
        read_text(text)
    assert times_in(read_text(text, date_order="mdy"))[0] == "2024-03-04 08:00"


def test_one_date_in_any_table_settles_the_order(read_text):
    cohort = read_text(table("03/04/2024 08:00"), stays="stay_id,discharged\nA,13/04/2024 08:00\n")
    assert (times_in(cohort), cohort.stays.stay_days[0]) == (["2024-04-03 08:00"], 10)


def test_dates_in_both_orders_are_refused(read_text):
    with pytest.raises(AmbiguityError, match="day first in '13/04/2024' and the month first"):
        read_text(table("13/04/2024 08:00", "04/14/2024 08:00"))


def test_a_stay_on_two_clocks_needs_its_zone(read_text):
    text = table("2024-07-01 08:00", "2024-07-01T08:00Z")
    with pytest.raises(AmbiguityError, match="--timezone"):
        read_text(text)
    assert times_in(read_text(text, timezone="Europe/Oslo")) == [
        "2024-07-01 08:00",
        "2024-07-01 10:00",
    ]


@pytest.mark.parametrize(("header", "typed"), [("hour", "1.5"), ("Time (min)", "90")])
def test_times_may_count_from_admission(read_text, header, typed):
    cohort = read_text(table(typed, header=header))
    assert cohort.stays.clock[0] == "none"
    assert (cohort.events.time[0] - cohort.stays.admitted[0]).total_seconds() == 5400


def test_a_bare_number_is_not_guessed_to_be_hours(read_text):
    with pytest.raises(AmbiguityError, match=r"time \(h\)"):
        read_text(table("1", "2"))


@pytest.mark.parametrize("typed", ["2024-02-30 08:00", "2024-03-14 25:00", "0001-01-01", "08:00"])
def test_an_impossible_time_is_left_out(read_text, report, typed):
    assert times_in(read_text(table("2024-03-14 08:00", typed))) == ["2024-03-14 08:00"]
    assert report.left_out["unreadable time (Heart rate)"].count == 1


def test_a_time_of_day_needs_no_colon(read_text):
    cohort = read_text(
        table("14/03/2024\t2300", "14/03/2024\t2400", "15/03/2024\t100", header="date\ttime")
    )
    assert times_in(cohort) == ["2024-03-14 23:00", "2024-03-15 00:00", "2024-03-15 01:00"]
    assert times_in(read_text(table("14/03/2024 0830"))) == ["2024-03-14 08:30"]


@pytest.mark.parametrize(
    ("header", "typed", "hours"),
    [("day", "2", 48), ("Study day", "Day 1", 24), ("day\ttime", "1\t06:30", 30.5)],
)
def test_study_days_count_from_admission(read_text, header, typed, hours):
    cohort = read_text(table(typed, header=header))
    assert (cohort.events.time[0] - cohort.stays.admitted[0]).total_seconds() == hours * 3600


@pytest.mark.parametrize("seconds", [("45365", "45425"), ("60.5", "45365.5")])
def test_seconds_are_not_taken_for_dates(read_text, seconds):
    with pytest.raises(AmbiguityError, match="bare number"):
        read_text(table(*seconds))
    assert times_in(read_text(table("45365", header="date"))) == ["2024-03-14 00:00"]


def test_a_study_day_does_not_make_another_count_one_of_days(read_text):
    with pytest.raises(AmbiguityError, match="bare number"):
        read_text(table("1\t5", header="day\ttime"))
    assert times_in(read_text(table("2\t30", header="icu_day\thour"))) == ["2000-01-02 06:00"]


def test_a_counted_time_has_its_table_s_decimal_mark(read_text):
    def minutes(rows):
        cohort = read_text("stay_id\ttime (min)\tlactate\nA\t1,200\t" + rows)
        return list((cohort.events.time - cohort.stays.admitted[0]).dt.total_seconds() / 60)

    assert minutes("2.5\n") == [1200]
    assert minutes("2\nA\t0,5\t3\n") == [0.5, 1.2]
    with pytest.raises(AmbiguityError, match="'1,200' could have a decimal mark"):
        minutes("2\n")


def test_an_hour_with_no_minutes_is_read_beside_a_faulty_time(read_text):
    cohort = read_text("stay_id,time,HR\nA,2024-03-01T08,80\nA,soon,90\n")
    assert cohort.events.time.dt.hour.tolist() == [8]

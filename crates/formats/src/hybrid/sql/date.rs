//! Dates as days since 1970-01-01.

use jiff::civil::{Date, DateTime, date};
use jiff::{SignedDuration, Span};

const EPOCH: Date = date(1970, 1, 1);
const SECONDS_A_DAY: f64 = 86_400.0;

fn days(since_epoch: SignedDuration) -> f64 {
    since_epoch.as_secs_f64() / SECONDS_A_DAY
}

/// Reads `2024-02-29` or `2024-2-29`, perhaps followed by a time such as `13:30` or `13:30:15.5`.
pub(super) fn parse_date(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('Z').replacen('T', " ", 1);
    // Without this, `01-02-24` would be a day of the year 1.
    if text.find('-') != Some(4) {
        return None;
    }
    let with_time = ["%F %T%.f", "%F %R"].into_iter().find_map(|form| DateTime::strptime(form, &text).ok());
    let moment = with_time.or_else(|| Date::strptime("%F", &text).ok().map(DateTime::from))?;
    Some(days(moment.duration_since(EPOCH.into())))
}

/// The same day of a later or earlier month, or that month's last day. `None` beyond the year 9999.
pub(super) fn add_months(start: f64, months: f64) -> Option<f64> {
    let day = EPOCH.checked_add(Span::new().try_days(start.floor() as i64).ok()?).ok()?;
    let moved = day.checked_add(Span::new().try_months(months as i64).ok()?).ok()?;
    Some(start + days(moved.duration_since(day)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_count_days_from_1970() {
        assert_eq!(parse_date("1970-01-01"), Some(0.0));
        assert_eq!(parse_date("2000-03-01"), Some(11_017.0));
        assert_eq!(parse_date("2000-3-1T12:00:00.0Z"), Some(11_017.5));
        assert_eq!(parse_date("1969-12-31 18:00:00"), Some(-0.25));
        for wrong in ["1900-02-29", "2024-13-01", "01/02/2024", "01-02-24", "2024-01-01 noon", ""] {
            assert_eq!(parse_date(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn adding_months_keeps_the_day_or_stops_at_the_end_of_the_month() {
        for (from, months, to) in [
            ("1995-09-01", 1.0, "1995-10-01"),
            ("1996-01-31", 1.0, "1996-02-29"),
            ("1996-02-29", -12.0, "1995-02-28"),
            ("1961-12-31 06:00", 3.0, "1962-03-31 06:00"),
        ] {
            assert_eq!(add_months(parse_date(from).unwrap(), months), parse_date(to), "{from}");
        }
    }
}

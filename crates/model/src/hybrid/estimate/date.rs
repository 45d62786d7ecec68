//! Dates as days since 1970-01-01, in the Gregorian calendar.

const SECONDS_A_DAY: f64 = 86_400.0;

/// The first day of a month, counted from January of year 0.
fn first_day(month: i64) -> i64 {
    // With years that start in March, the leap day comes last and the months' lengths follow one line.
    let (year, month) = ((month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 - 719_468
}

fn length(month: i64) -> i64 {
    first_day(month + 1) - first_day(month)
}

/// Reads `2024-02-29`, perhaps followed by a time such as `13:30` or `13:30:15.5`.
pub fn parse_date(text: &str) -> Option<f64> {
    let (date, time) = text.trim().split_once([' ', 'T']).unwrap_or((text.trim(), "0"));
    let [year, month, day] = date.split('-').collect::<Vec<_>>()[..] else { return None };
    let number = |part: &str| part.parse::<u16>().ok().map(i64::from);
    let month = number(year).filter(|_| year.len() == 4)? * 12
        + number(month).filter(|month| (1..=12).contains(month))?
        - 1;
    let day = number(day).filter(|day| (1..=length(month)).contains(day))?;
    let mut seconds = 0.0;
    for (part, unit) in time.trim_end_matches('Z').splitn(3, ':').zip([3600.0, 60.0, 1.0]) {
        seconds += unit * part.parse::<f64>().ok().filter(|amount| (0.0..61.0).contains(amount))?;
    }
    Some((first_day(month) + day - 1) as f64 + seconds / SECONDS_A_DAY)
}

/// The same day of a later or earlier month, or that month's last day. `None` beyond a million years.
pub fn add_months(date: f64, months: f64) -> Option<f64> {
    if !(date.abs() < 3.65e8 && months.abs() < 1.2e7) {
        return None;
    }
    let day = libm::floor(date) as i64;
    let mut month = 1970 * 12 + (date / 30.436_875) as i64 + 2;
    while first_day(month) > day {
        month -= 1;
    }
    let target = month + months as i64;
    let moved = first_day(target) + (day - first_day(month)).min(length(target) - 1);
    Some(date + (moved - day) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_count_days_from_1970() {
        assert_eq!(parse_date("1970-01-01"), Some(0.0));
        assert_eq!(parse_date("2000-03-01"), Some(11_017.0));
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

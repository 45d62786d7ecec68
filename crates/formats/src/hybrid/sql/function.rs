//! Calls and windows. A function that is not known might read any table, so it is refused.

use cumulo_model::hybrid::same_name_key;
use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArgumentList, FunctionArguments, Ident, OrderByExpr, WindowFrameBound, WindowSpec, WindowType,
};

use super::binder::{Binder, Bound};
use super::constant::time_unit;
use super::expression::Value;
use super::name::{dotted, parts};

const AGGREGATES: &str = "any_value approx_count_distinct approx_distinct approx_percentile arg_max arg_min \
    array_agg avg bit_and bit_or bit_xor bool_and bool_or collect_list collect_set corr count count_big count_if \
    countif covar_pop covar_samp every group_concat grouping grouping_id json_agg listagg max max_by median min min_by \
    mode percentile percentile_approx percentile_cont percentile_disc regr_intercept regr_r2 regr_slope stddev \
    stddev_pop stddev_samp stdev string_agg sum var_pop var_samp variance";

const WINDOWS: &str =
    "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number";

/// Their arguments may be a unit of time, written like a name.
const DATES: &str = "date_add date_diff date_part date_sub date_trunc dateadd datediff datename datepart \
    timestamp_add timestamp_diff timestamp_sub timestamp_trunc timestampadd timestampdiff";

/// Units of time beyond those that an INTERVAL takes.
const DATE_PARTS: &str = "d dayofweek dayofyear dd dw dy hh iso_week isoweek m mcs mi microsecond millisecond mm ms n \
    nanosecond ns q qq s ss weekday wk ww y yy yyyy";

const SCALARS: &str = "abs acos add_months age array array_length ascii asin atan atan2 bit_length btrim cardinality cbrt \
    ceil ceiling char_length character_length charindex chr coalesce concat concat_ws contains cos cot curdate \
    current_date current_time current_timestamp date date_format datefromparts datetime day dayofmonth dayofweek \
    dayofyear decode degrees ends_with eomonth exp floor format from_unixtime getdate greatest hash hex hour if ifnull iff iif initcap instr isnull \
    json_extract json_value julianday last_day lcase least left len length ln localtime localtimestamp locate log log10 log2 lower \
    lpad ltrim make_date md5 minute mod month months_between now nullif nvl nvl2 octet_length pi pow power quarter radians \
    rand random regexp_extract regexp_like regexp_matches regexp_replace regexp_substr repeat replace reverse right \
    round row rpad rtrim safe_divide second sha1 sha2 sha256 sign sin split split_part sqrt starts_with strftime strpos \
    substr substring tan to_char to_date to_number to_timestamp translate trim trunc truncate ucase unix_timestamp upper \
    format_date parse_date printf str_to_date to_varchar week weekofyear width_bucket year";

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

fn is_unit(name: &Ident) -> bool {
    name.quote_style.is_none()
        && (time_unit(&name.value).is_some() || lists(DATE_PARTS, &name.value.to_ascii_lowercase()))
}

impl Binder<'_> {
    pub fn function(&mut self, function: &Function) -> Bound<Value> {
        let Function {
            name,
            parameters,
            args,
            within_group,
            filter,
            over,
            null_treatment: _,
            uses_odbc_syntax: _,
        } = function;
        let name = parts(name).ok_or_else(|| self.unsupported("this function's name"))?;
        self.reach(name[0].span.start);
        let key = same_name_key(&dotted(&name));
        if ![AGGREGATES, WINDOWS, DATES, SCALARS].iter().any(|names| lists(names, &key))
            && !self.schema.functions.contains(&key)
        {
            let message =
                format!("the function `{}` is not known, so it might read any table", dotted(&name));
            return Err(self
                .refuse(message)
                .help("if it reads only its arguments, list it in `catalog.functions`"));
        }
        self.forbid(&[(*parameters != FunctionArguments::None, "a call with two lists of arguments")])?;
        let value = match args {
            // `localtime` is a column, where there is one of that name.
            FunctionArguments::None => self.try_column(&name[0])?.unwrap_or(Value::Other),
            FunctionArguments::Subquery(query) => self.subquery(query, false)?,
            FunctionArguments::List(arguments) => self.arguments(&key, arguments)?,
        };
        self.ordering(within_group)?;
        self.all(filter.as_deref())?;
        if let Some(WindowType::WindowSpec(window)) = over {
            self.window(window)?;
        }
        if lists(AGGREGATES, &key) || self.schema.functions.contains(&key) {
            self.mergeability.note_aggregate(&key, function);
        }
        if over.is_some() {
            self.block.windows = true;
            self.block.trace.distinct = None;
        } else if lists(AGGREGATES, &key) {
            self.block.aggregates = true;
            self.block.trace.aggregate = true;
            self.block.trace.distinct = None;
        }
        Ok(value)
    }

    fn arguments(&mut self, function: &str, list: &FunctionArgumentList) -> Bound<Value> {
        let FunctionArgumentList { duplicate_treatment, args, clauses } = list;
        let counts_rows = matches!(function, "count" | "count_big")
            && *duplicate_treatment != Some(DuplicateTreatment::Distinct);
        let mut last = Value::Other;
        for argument in args {
            let (FunctionArg::Unnamed(argument) | FunctionArg::Named { arg: argument, name: _, operator: _ }) =
                argument
            else {
                return Err(self.unsupported("this named argument"));
            };
            match argument {
                FunctionArgExpr::Expr(Expr::Identifier(unit)) if lists(DATES, function) && is_unit(unit) => {
                    self.try_column(unit)?;
                }
                FunctionArgExpr::Expr(expression) => last = self.expression(expression)?,
                FunctionArgExpr::Wildcard if counts_rows => {}
                FunctionArgExpr::Wildcard => self.read_star(None)?,
                FunctionArgExpr::QualifiedWildcard(name) => {
                    self.read_star(Some(&parts(name).ok_or_else(|| self.unsupported("this name"))?))?;
                }
                FunctionArgExpr::WildcardWithOptions(_) => {
                    return Err(self.unsupported("`*` with options in a call"));
                }
            }
        }
        for clause in clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) => self.ordering(keys)?,
                FunctionArgumentClause::IgnoreOrRespectNulls(_) | FunctionArgumentClause::Separator(_) => {}
                _ => return Err(self.unsupported("this clause of a call")),
            }
        }
        Ok(last.constant().filter(|_| matches!(function, "date" | "to_date") && args.len() == 1).into())
    }

    fn read_star(&mut self, qualifier: Option<&[Ident]>) -> Bound<()> {
        let (level, fields) = self.star(qualifier)?;
        for id in fields {
            self.read(level, id);
        }
        Ok(())
    }

    fn ordering(&mut self, keys: &[OrderByExpr]) -> Bound<()> {
        for key in keys {
            let key = self.sort_key(key)?;
            self.expression(key)?;
        }
        Ok(())
    }

    pub fn sort_key<'k>(&self, key: &'k OrderByExpr) -> Bound<&'k Expr> {
        let OrderByExpr { expr, with_fill, options: _ } = key;
        self.forbid(&[(with_fill.is_some(), "WITH FILL")]).map(|()| expr)
    }

    /// A window that this one builds on is read where the WINDOW clause defines it.
    pub fn window(&mut self, window: &WindowSpec) -> Bound<()> {
        let WindowSpec { partition_by, order_by, window_frame, window_name: _ } = window;
        self.all(partition_by)?;
        for bound in
            window_frame.iter().flat_map(|frame| [&frame.start_bound].into_iter().chain(&frame.end_bound))
        {
            match bound {
                WindowFrameBound::Preceding(offset) | WindowFrameBound::Following(offset) => {
                    self.all(offset.as_deref())?
                }
                WindowFrameBound::CurrentRow => Value::Other,
            };
        }
        self.ordering(order_by)
    }
}

//! What WfFormat records of a whole run: its makespan and its machines.

use cumulo_model::units::Duration;

use super::json::Json;
use crate::workflow::Recorded;
use crate::workflow::source::Parsed;

/// Takes the value of `key` if it is one of these, and otherwise skips it.
///
/// Only a replay needs them, so a value of the wrong kind is as good as none.
pub(super) fn read(json: &mut Json, key: &[u8], recorded: &mut Recorded) -> Parsed<()> {
    match key {
        b"makespan" | b"makespanInSeconds" => {
            let seconds = json.postpone()?.number().ok().flatten();
            recorded.makespan = seconds.filter(|&seconds| seconds > 0.0).map(Duration::from_seconds);
        }
        b"machines" => recorded.machines = machines(&mut json.postpone()?).unwrap_or_default(),
        _ => json.skip()?,
    }
    Ok(())
}

fn machines(json: &mut Json) -> Parsed<Vec<Option<u32>>> {
    let mut machines = Vec::new();
    json.list(|json| {
        let mut cores = None;
        json.object(|json, key| match key {
            b"cpu" => json.object(|json, key| match key {
                b"count" | b"coreCount" => json.number().map(|count| cores = count),
                _ => json.skip(),
            }),
            _ => json.skip(),
        })?;
        machines.push(cores.filter(|&cores| cores >= 1.0).map(|cores| cores as u32));
        Ok(())
    })?;
    Ok(machines)
}

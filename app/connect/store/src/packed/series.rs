//! KPI series: a blob of values each, and a blob of time steps for each distinct clock.

use std::collections::HashMap;

use shakedown_signals::{Resolution, Series, Times, Unit};

use super::blob::{self, Blob, Flaw, Packer, damaged};
use crate::Cause;

pub struct PackedSeries {
    pub name: String,
    pub unit: Option<Unit>,
    pub resolution: Resolution,
    /// The position of its times among the recording's clocks.
    pub clock: u32,
    pub values: Blob,
}

/// The clocks and the series that refer to them.
pub fn pack(packer: &mut Packer, all: &[Series]) -> Result<(Vec<Blob>, Vec<PackedSeries>), Flaw> {
    let mut clocks = Vec::new();
    let mut positions = HashMap::new();
    let mut packed: Vec<PackedSeries> = Vec::with_capacity(all.len());
    for (index, series) in all.iter().enumerate() {
        let times = series.times();
        let clock = match packed.last() {
            // The series of one table share their times, which then need no hashing.
            Some(before) if std::ptr::eq::<[_]>(&**all[index - 1].times(), &**times) => before.clock,
            _ => *positions.entry(&**times).or_insert(clocks.len() as u32),
        };
        if clock as usize == clocks.len() {
            clocks.push(packer.pack(&blob::steps(times.iter().copied()))?);
        }
        let values = packer.pack(series.values())?;
        packed.push(PackedSeries {
            name: series.name().to_owned(),
            unit: series.unit(),
            resolution: series.resolution(),
            clock,
            values,
        });
    }
    Ok((clocks, packed))
}

pub fn unpack(clocks: &[Blob], all: Vec<PackedSeries>) -> Result<Vec<Series>, Cause> {
    let clock = |steps: &Blob| Ok(Times::new(blob::times(blob::unpack(steps)?))?);
    let clocks: Vec<Times> = clocks.iter().map(clock).collect::<Result<_, Flaw>>().map_err(damaged("the times"))?;
    let series = |packed: &PackedSeries| {
        let times = clocks.get(packed.clock as usize).ok_or("its times are missing")?;
        Ok(Series::new(&packed.name, times.clone(), blob::unpack(&packed.values)?)?
            .with_unit(packed.unit)
            .with_resolution(packed.resolution))
    };
    all.iter().map(|packed| series(packed).map_err(damaged(format_args!("the KPI {:?}", packed.name)))).collect()
}

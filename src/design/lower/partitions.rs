//! The windows of ARINC 653 partitions.

use std::ops::Range;

use itertools::Itertools;

use super::builder::Builder;
use crate::design::{Partition, PartitionId, Time, codes};
use crate::diagnostic::Diagnostic;
use crate::instance::{ComponentId, Found, Property, Value};

/// A partition, if the window is not idle, and its times.
type Window = (Option<ComponentId>, Range<Time>);

impl Builder<'_> {
    pub fn add_partitions(&mut self) {
        for module in self.holders_of(Property::ModuleSchedule) {
            let Some(schedule) = self.written(module, Property::ModuleSchedule) else { continue };
            let Some(windows) = windows(&schedule.value) else {
                let message = "a window has no Duration, or the windows have no usable length";
                let warning =
                    Diagnostic::warning(codes::PARTITION_SCHEDULE, schedule.span, message);
                self.diagnostics.push(warning.with_help("the schedule is not analysed"));
                self.notes.leave_out("Module schedules that lack durations", module);
                continue;
            };
            let cycle = self.cycle(module, &schedule, &windows);
            let known = self.design.partitions.next_idx();
            for (partition, window) in windows {
                let Some(partition) = partition else { continue };
                let element = self.element(partition);
                let id = *self.platform.partitions.entry(partition).or_insert_with(|| {
                    let new =
                        Partition { element, windows: vec![], cycle, schedule: schedule.span };
                    self.design.partitions.push(new)
                });
                let Partition { windows, schedule: first, .. } = &mut self.design.partitions[id];
                match windows.last_mut() {
                    _ if id < known && *first == schedule.span => {}
                    _ if id < known => {
                        self.notes
                            .leave_out("A partition's windows in a second schedule", partition);
                    }
                    Some(last) if last.end == window.start => last.end = window.end,
                    _ => windows.push(window),
                }
            }
            self.platform.scheduled.insert(module, (schedule.span, cycle));
        }
    }

    /// A major frame that is longer than its windows ends with idle time.
    fn cycle(&mut self, module: ComponentId, schedule: &Found, windows: &[Window]) -> Time {
        let length = windows[windows.len() - 1].1.end;
        let Some(frame) = self.time(module, Property::ModuleMajorFrame) else { return length };
        if frame.value < length {
            let message =
                format!("the windows take {length}, but the major frame is {}", frame.value);
            let warning = Diagnostic::warning(codes::PARTITION_SCHEDULE, schedule.span, message)
                .with_related(frame.span, "the major frame")
                .with_help(format!("the windows are taken to repeat after {length}"));
            self.diagnostics.push(warning);
        }
        frame.value.max(length)
    }

    /// The partition nearest to a thread on its way to a processor.
    pub fn partition_along(&mut self, way: &[ComponentId]) -> Option<PartitionId> {
        let mut partitions =
            way.iter().filter_map(|at| Some((*at, *self.platform.partitions.get(at)?)));
        if let Some((_, nearest)) = partitions.next() {
            for (outer, _) in partitions {
                self.notes.leave_out("The windows of a partition that holds partitions", outer);
            }
            return Some(nearest);
        }
        let module = way.iter().position(|at| self.platform.scheduled.contains_key(at))?;
        // A core is no partition.
        let Some(&guest) = way[..module].iter().find(|&&at| self.core_number(at).is_none()) else {
            let topic = "What is bound to a processor or core with windows, and to no partition, runs at any time";
            self.notes.assume(topic, way[0]);
            return None;
        };
        let (element, (schedule, cycle)) =
            (self.element(guest), self.platform.scheduled[&way[module]]);
        let message = format!("`{}` has threads and no window, so they never run", element.path);
        let warning = Diagnostic::warning(codes::PARTITION_SCHEDULE, element.span, message)
            .with_related(schedule, "the schedule of its processor")
            .with_help("give it a window in that schedule");
        self.diagnostics.push(warning);
        let id =
            self.design.partitions.push(Partition { element, windows: vec![], cycle, schedule });
        self.platform.partitions.insert(guest, id);
        Some(id)
    }
}

/// The windows that last for some time, if there are any and all have a duration.
fn windows(schedule: &Value) -> Option<Vec<Window>> {
    let mut now = 0u64;
    let windows = schedule.items().iter().map(|window| {
        let start = now;
        now = now.checked_add(window.field("Duration")?.as_time()?)?;
        Some((window.field("Partition").and_then(Value::as_component), Time(start)..Time(now)))
    });
    let windows: Vec<Window> = windows.collect::<Option<_>>()?;
    let lasting = windows.into_iter().filter(|(_, window)| !window.is_empty()).collect_vec();
    (!lasting.is_empty()).then_some(lasting)
}

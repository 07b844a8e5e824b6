//! What happened while the KPIs were recorded: faults, the normal time, restarts, rollouts and the like.

use egui::{Align2, Color32, Painter, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use shakedown_workbench::plot::Span;
use shakedown_workbench::signals::{Event, EventKind, text};

use super::{LINE, Stack, small};
use crate::theme;

/// Events nearer to each other than this many points share one icon.
const ICON: f32 = 16.0;

impl Stack<'_> {
    fn bands(&self) -> impl Iterator<Item = (&str, Span, Icon, Color32)> {
        let faults = self.axis.bands.iter().map(|(name, span)| (name.as_str(), *span, Icon::Zap, self.palette.fault));
        self.axis.normal.map(|span| ("normal", span, Icon::Equal, self.palette.secondary)).into_iter().chain(faults)
    }

    /// The events in view, in groups that each get one icon.
    fn marks(&self) -> impl Iterator<Item = &[(f64, Event)]> {
        let marks = &self.axis.marks;
        let visible =
            marks.partition_point(|(x, _)| *x < self.span.from)..marks.partition_point(|(x, _)| *x <= self.span.to);
        marks[visible].chunk_by(|a, b| (self.x(a.0) / ICON).floor() == (self.x(b.0) / ICON).floor())
    }

    /// Draws them behind the lines of a chart.
    pub(super) fn shade(&self, painter: &Painter, rect: Rect) {
        for (_, span, _, colour) in self.bands() {
            painter.rect_filled(
                Rect::from_x_y_ranges(self.range(span), rect.y_range()),
                0,
                colour.gamma_multiply(0.08),
            );
        }
        for x in self.marks().map(|group| self.x(group[0].0)) {
            let ends = [pos2(x, rect.top()), pos2(x, rect.bottom())];
            painter.extend(Shape::dashed_line(&ends, Stroke::new(1.0, self.palette.border), 2.0, 3.0));
        }
    }

    pub(super) fn bands_ui(&self, ui: &mut Ui) {
        if self.bands().next().is_none() {
            return;
        }
        let row = self.row(ui, LINE);
        let painter = ui.painter_at(row);
        for (name, span, symbol, colour) in self.bands().filter(|(_, span, ..)| self.range(*span).span() > 0.0) {
            painter.hline(self.range(span), row.bottom() - 2.0, (2.0, colour));
            let name = painter.layout_no_wrap(name.to_owned(), small(), colour);
            let at = pos2(self.range(span).min.min(row.right() - name.size().x - ICON).max(row.left()), row.top());
            painter.text(at + vec2(0.0, 1.0), Align2::LEFT_TOP, symbol.unicode(), theme::icons(12.0), colour);
            painter.galley(at + vec2(ICON, 0.0), name, colour);
        }
    }

    pub(super) fn marks_ui(&self, ui: &mut Ui) {
        if self.axis.marks.is_empty() {
            return;
        }
        let (row, palette) = (self.row(ui, LINE), self.palette);
        ui.painter().text(
            row.left_center() - vec2(8.0, 0.0),
            Align2::RIGHT_CENTER,
            "events",
            small(),
            palette.secondary,
        );
        for (position, group) in self.marks().enumerate() {
            let has = |kind| group.iter().any(|(_, event)| event.kind == kind);
            let (symbol, colour) = match () {
                () if has(EventKind::OutOfMemory) => (Icon::MemoryStick, palette.bad),
                () if has(EventKind::Abort) || has(EventKind::Invalid) => (Icon::OctagonPause, palette.bad),
                () if has(EventKind::Reconfiguration) => (Icon::Wrench, palette.fault),
                () if has(EventKind::Note) => (Icon::StickyNote, palette.accent),
                () if has(EventKind::Restart) => (Icon::RotateCw, palette.fault),
                () if has(EventKind::Rollout) => (Icon::Rocket, palette.accent),
                () => (Icon::Scaling, palette.secondary),
            };
            let place = Rect::from_center_size(pos2(self.x(group[0].0), row.center().y), vec2(ICON, LINE));
            ui.painter().text(place.center(), Align2::CENTER_CENTER, symbol.unicode(), theme::icons(13.0), colour);
            let words = text::list(group.iter().map(|(_, event)| &event.name), 6);
            let response = ui.interact(place, ui.make_persistent_id(("event", position)), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &words));
            response.on_hover_text(format!("{}: {words}", group[0].1.interval.start));
        }
    }
}

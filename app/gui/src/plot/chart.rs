//! A chart: its legend, its lines and its thresholds.

use egui::{
    Align2, Color32, CursorIcon, Mesh, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2,
};
use shakedown_workbench::definitions::Side;
use shakedown_workbench::plot::{Chart, Column, Ink, Span, Trace, value_label, value_ticks};
use shakedown_workbench::signals::{Unit, text};

use super::{LINE, Stack, digits, small};
use crate::theme;

/// A chart's place on the screen, and the values that it spans.
pub struct Canvas {
    pub rect: Rect,
    values: Span,
}

impl Canvas {
    fn y(&self, value: f64) -> f32 {
        self.rect.bottom() - self.values.share_of(value).clamp(-1.0, 2.0) as f32 * self.rect.height()
    }
}

impl Stack<'_> {
    /// Draws `chart`, fitted to what is in view.
    pub fn chart_ui(&self, ui: &mut Ui, chart: &Chart, height: f32) -> Canvas {
        self.fitted_chart_ui(ui, chart, height, None)
    }

    /// Draws `chart` with thresholds that can be dragged. Also returns the one that was, and its new level.
    pub fn tunable_chart_ui(&self, ui: &mut Ui, chart: &Chart, height: f32) -> (Canvas, Option<(usize, f64)>) {
        let id = ui.make_persistent_id(&chart.title);
        // The axis holds still during a drag, or the line would run away from the pointer.
        let held = ui.data_mut(|data| data.remove_temp::<Option<Span>>(id)).flatten();
        let (canvas, mut moved) = (self.fitted_chart_ui(ui, chart, height, held), None);
        for (position, threshold) in chart.thresholds.iter().enumerate().filter(|(_, it)| it.number.is_some()) {
            let y = canvas.y(threshold.value);
            let grip = Rect::from_x_y_ranges(self.across, y - 6.0..=y + 6.0);
            let response =
                ui.interact(grip, id.with(position), Sense::DRAG).on_hover_cursor(CursorIcon::ResizeVertical);
            response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Threshold on {}", chart.title)));
            let radius = if response.hovered() || response.dragged() { 6.0 } else { 4.5 };
            let (fill, border) = (self.palette.content, (2.0, self.palette.accent));
            ui.painter().circle(pos2(self.across.max, y), radius, fill, border);
            if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
                ui.data_mut(|data| data.insert_temp(id, Some(canvas.values)));
                let share = f64::from((canvas.rect.bottom() - pointer.y) / canvas.rect.height()).clamp(0.0, 1.5);
                moved = (response.drag_delta().y != 0.0).then(|| (position, canvas.values.at(share)));
            }
        }
        (canvas, moved)
    }

    fn fitted_chart_ui(&self, ui: &mut Ui, chart: &Chart, height: f32, values: Option<Span>) -> Canvas {
        let (head, rect) = (self.row(ui, LINE + 6.0), self.row(ui, height));
        if !ui.is_rect_visible(rect.union(head)) {
            return Canvas { rect, values: Span { from: 0.0, to: 1.0 } };
        }
        let columns = |trace: &Trace| trace.columns(self.span, self.across.span() as usize);
        let lines: Vec<_> = chart.traces.iter().map(columns).collect();
        let spreads: Vec<_> =
            chart.traces.iter().map(|trace| trace.spread.as_ref().map(|ends| ends.each_ref().map(columns))).collect();
        let shown = lines.iter().chain(spreads.iter().flatten().flatten()).flatten().flat_map(|column| column.values);
        let fit = || Span::around(shown.chain(chart.thresholds.iter().map(|threshold| threshold.value)));
        let canvas = Canvas { rect, values: values.unwrap_or_else(fit) };
        self.legend(&ui.painter_at(head), head, chart);
        self.backdrop(ui.painter(), &canvas, chart.unit);
        let painter = ui.painter_at(rect.expand2(vec2(0.0, 2.0)));
        for (trace, spread) in chart.traces.iter().zip(&spreads) {
            if let Some([low, high]) = spread {
                self.spread(&painter, &canvas, low, high, self.palette.ink(trace.ink).gamma_multiply(0.18));
            }
        }
        for (trace, columns) in chart.traces.iter().zip(&lines) {
            self.line(&painter, &canvas, columns, trace.ink);
        }
        if lines.iter().all(Vec::is_empty) {
            painter.text(rect.center(), Align2::CENTER_CENTER, "no data", small(), self.palette.secondary);
        }
        self.thresholds(&painter, &canvas, chart);
        self.cursor_line(&painter, rect);
        for trace in &chart.traces {
            if let Some((x, value)) = self.cursor.and_then(|x| trace.nearest(x)).filter(|(_, it)| it.is_finite()) {
                painter.circle_filled(pos2(self.x(x), canvas.y(value)), 3.0, self.palette.ink(trace.ink));
            }
        }
        canvas
    }

    /// The title on the left; on the right each line's name, and its value under the cursor.
    fn legend(&self, painter: &Painter, row: Rect, chart: &Chart) {
        let (y, palette, mut right) = (row.center().y + 2.0, self.palette, row.right());
        for trace in chart.traces.iter().rev() {
            let value = self.cursor.map(|x| trace.nearest(x).map_or(f64::NAN, |(_, value)| value));
            let label = Some(trace.label.clone()).filter(|label| *label != chart.title);
            let words: Vec<_> = label.into_iter().chain(value.map(|it| text::quantity(it, chart.unit))).collect();
            if !words.is_empty() {
                right =
                    painter.text(pos2(right, y), Align2::RIGHT_CENTER, words.join(" "), small(), palette.text).left();
                self.stroke(painter, vec![pos2(right - 22.0, y), pos2(right - 5.0, y)], trace.ink);
                right -= 34.0;
            }
        }
        let unit = chart.unit.map(|unit| if unit == Unit::Share { Unit::Percent } else { unit });
        let title = unit.map_or_else(|| chart.title.clone(), |unit| format!("{} ({})", chart.title, unit.label()));
        let painter = painter.with_clip_rect(row.with_max_x(right));
        let title = painter.text(pos2(row.left(), y), Align2::LEFT_CENTER, title, theme::semibold(12.0), palette.text);
        painter.text(pos2(title.right() + 8.0, y), Align2::LEFT_CENTER, chart.resolution, small(), palette.secondary);
    }

    fn backdrop(&self, painter: &Painter, canvas: &Canvas, unit: Option<Unit>) {
        let (rect, palette) = (canvas.rect, self.palette);
        self.shade(painter, rect);
        for (seconds, _) in &self.ticks {
            painter.vline(self.x(*seconds), rect.y_range(), (1.0, palette.rule.gamma_multiply(0.6)));
        }
        for value in value_ticks(canvas.values, (rect.height() / 22.0) as usize) {
            let at = pos2(rect.left() - 6.0, canvas.y(value));
            painter.hline(self.across, at.y, (1.0, palette.rule));
            painter.text(at, Align2::RIGHT_CENTER, value_label(value, unit), digits(), palette.secondary);
        }
    }

    fn thresholds(&self, painter: &Painter, canvas: &Canvas, chart: &Chart) {
        let palette = self.palette;
        for threshold in &chart.thresholds {
            let y = canvas.y(threshold.value);
            let ends = [pos2(self.across.min, y), pos2(self.across.max, y)];
            painter.extend(Shape::dashed_line(&ends, Stroke::new(1.0, palette.text), 3.0, 3.0));
            let label = painter.layout_no_wrap(threshold.label.clone(), digits(), palette.text);
            let top = if y - canvas.rect.top() < 16.0 { y + 2.0 } else { y - label.size().y - 2.0 };
            let place = Rect::from_min_size(pos2(self.across.max - label.size().x - 10.0, top), label.size());
            painter.rect_filled(place.expand2(vec2(2.0, 0.0)), 2, palette.content.gamma_multiply(0.85));
            painter.galley(place.min, label, palette.text);
        }
    }

    fn spread(&self, painter: &Painter, canvas: &Canvas, low: &[Column], high: &[Column], colour: Color32) {
        let mut mesh = Mesh::default();
        for (low, high) in low.iter().zip(high) {
            let first = mesh.vertices.len() as u32;
            for value in [low.values[1], high.values[2]] {
                mesh.colored_vertex(pos2(self.x(low.x), canvas.y(value)), colour);
            }
            if first > 0 && !low.follows_gap {
                mesh.add_triangle(first - 2, first - 1, first);
                mesh.add_triangle(first - 1, first, first + 1);
            }
        }
        painter.add(mesh);
    }

    fn line(&self, painter: &Painter, canvas: &Canvas, columns: &[Column], ink: Ink) {
        let (colour, mut bars) = (self.palette.ink(ink), Mesh::default());
        for stretch in columns.chunk_by(|_, next| !next.follows_gap) {
            let mut points: Vec<Pos2> = Vec::new();
            for column in stretch {
                let (x, [first, least, most, last]) = (self.x(column.x), column.values.map(|value| canvas.y(value)));
                if least - most > 1.0 {
                    bars.add_colored_rect(Rect::from_x_y_ranges(x - 0.75..=x + 0.75, most..=least), colour);
                    // The bar covers the way from the first value to the last, so the line starts anew.
                    points.push(pos2(x, first));
                    self.stroke(painter, std::mem::take(&mut points), ink);
                }
                points.push(pos2(x, last));
            }
            match stretch {
                [_] => drop(painter.circle_filled(points[0], 1.5, colour)),
                _ => self.stroke(painter, points, ink),
            }
        }
        painter.add(bars);
    }

    fn stroke(&self, painter: &Painter, points: Vec<Pos2>, ink: Ink) {
        let stroke = Stroke::new(1.5, self.palette.ink(ink));
        match ink {
            Ink::Version(Side::Baseline) => painter.extend(Shape::dashed_line(&points, stroke, 5.0, 2.5)),
            _ => drop(painter.line(points, stroke)),
        }
    }
}

//! Draws plot descriptions: stacks of charts and lanes that share a time axis and a cursor.

mod chart;
mod events;
mod lane;
mod timeline;

use egui::{
    Align2, CursorIcon, FontId, Painter, Rangef, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;
use shakedown_workbench::plot::{Span, TimeAxis, clock_label, time_ticks};
pub use timeline::TimelinePlot;

use crate::theme::Palette;
use crate::widgets::icon_button;

/// The room left of the plots, for the values of their axes.
const MARGIN: f32 = 48.0;
/// The height of a line of small text.
const LINE: f32 = 20.0;

/// The stretch of time that a stack shows. Dragging pans, Ctrl and the wheel zoom, and a double click shows all.
#[derive(Default)]
pub struct View {
    /// `None` shows all.
    span: Option<Span>,
    /// Known from the frame before, so that all rows of this one see the same pan and the same cursor.
    height: f32,
    /// The pixels that a drag has marked so far.
    marked: Option<Rangef>,
}

/// What the rows of a stack share while they are drawn.
pub struct Stack<'a> {
    axis: &'a TimeAxis,
    span: Span,
    across: Rangef,
    ticks: Vec<(f64, String)>,
    cursor: Option<f64>,
    palette: &'static Palette,
}

impl View {
    /// Draws the faults' names, then `rows`, then the time axis.
    pub fn show(&mut self, ui: &mut Ui, name: &str, axis: &TimeAxis, rows: impl FnOnce(&mut Ui, &Stack)) {
        self.stack_ui(ui, name, axis, true, rows);
    }

    /// The same, but a drag marks a stretch of time, which is returned when the drag ends.
    pub fn mark(
        &mut self,
        ui: &mut Ui,
        name: &str,
        axis: &TimeAxis,
        rows: impl FnOnce(&mut Ui, &Stack),
    ) -> Option<Span> {
        let response = self.stack_ui(ui, name, axis, false, rows).on_hover_cursor(CursorIcon::Crosshair);
        let (area, span) = (response.rect, self.span.unwrap_or(axis.extent));
        let start = ui.input(|input| input.pointer.press_origin()).filter(|_| response.dragged());
        let ends =
            start.zip(response.interact_pointer_pos()).map(|(start, end)| Rect::from_two_pos(start, end).x_range());
        let earlier = std::mem::replace(&mut self.marked, ends.map(|ends| ends.intersection(area.x_range())));
        if let Some(marked) = self.marked {
            let colour = Palette::of(ui).fault.gamma_multiply(0.25);
            ui.painter().rect_filled(Rect::from_x_y_ranges(marked, area.y_range()), 0, colour);
        }
        let time = |x: f32| span.at(f64::from((x - area.left()) / area.width()));
        earlier.filter(|_| response.drag_stopped()).map(|marked| Span { from: time(marked.min), to: time(marked.max) })
    }

    fn stack_ui(
        &mut self,
        ui: &mut Ui,
        name: &str,
        axis: &TimeAxis,
        pans: bool,
        rows: impl FnOnce(&mut Ui, &Stack),
    ) -> Response {
        let room = ui.available_rect_before_wrap();
        let across = Rangef::new(room.left() + MARGIN, (room.right() - 28.0).max(room.left() + 2.0 * MARGIN));
        let area = Rect::from_x_y_ranges(across, room.top()..=room.top() + self.height);
        let response = ui.interact(area, ui.make_persistent_id(name), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let pointer = ui.pointer_hover_pos().filter(|_| ui.rect_contains_pointer(area));
        let share = pointer.map(|pointer| f64::from((pointer.x - across.min) / across.span()));
        let (zoom, slide) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta().x));
        let shift = if pans { response.drag_delta().x } else { 0.0 } + share.map_or(0.0, |_| slide);
        if let Some(span) = &mut self.span {
            let by = -f64::from(shift / across.span()) * span.length();
            *span = Span { from: span.from + by, to: span.to + by }.within(axis.extent);
        }
        if let Some(share) = share.filter(|_| zoom != 1.0) {
            self.zoom(axis, f64::from(zoom), share);
        }
        if response.double_clicked() {
            self.span = None;
        }
        let span = self.span.unwrap_or(axis.extent);
        let (ticks, cursor) = (time_ticks(span, (across.span() / 80.0) as usize), share.map(|share| span.at(share)));
        let stack = Stack { axis, span, across, ticks, cursor, palette: Palette::of(ui) };
        let drawn = ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            stack.bands_ui(ui);
            stack.marks_ui(ui);
            rows(ui, &stack);
            stack.axis_ui(ui);
        });
        self.height = drawn.response.rect.height();
        response
    }

    /// Buttons for all that the wheel does, for a right-to-left row.
    pub fn buttons_ui(&mut self, ui: &mut Ui, name: &str, axis: &TimeAxis) {
        ui.spacing_mut().item_spacing.x = 0.0;
        if icon_button(ui, Icon::Maximize2, &format!("Show all of the {name}")).clicked() {
            self.span = None;
        }
        for (symbol, verb, factor) in [(Icon::ZoomOut, "out of", 0.5), (Icon::ZoomIn, "into", 2.0)] {
            if icon_button(ui, symbol, &format!("Zoom {verb} the {name}")).clicked() {
                self.zoom(axis, factor, 0.5);
            }
        }
        ui.spacing_mut().item_spacing.x = 8.0;
    }

    /// Keeps the moment at `share` of the width in its place.
    fn zoom(&mut self, axis: &TimeAxis, factor: f64, share: f64) {
        let span = self.span.unwrap_or(axis.extent);
        let (fixed, length) = (span.at(share), span.length() / factor);
        self.span = Some(Span { from: fixed - share * length, to: fixed + (1.0 - share) * length }.within(axis.extent));
    }
}

impl Stack<'_> {
    fn x(&self, seconds: f64) -> f32 {
        // Far outside the view, floats get too coarse for the tessellator.
        self.across.min + self.span.share_of(seconds).clamp(-100.0, 100.0) as f32 * self.across.span()
    }

    fn range(&self, span: Span) -> Rangef {
        Rangef::new(self.across.clamp(self.x(span.from)), self.across.clamp(self.x(span.to)))
    }

    /// Takes the next `height` of the stack, and returns its part under the time axis.
    fn row(&self, ui: &mut Ui, height: f32) -> Rect {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
        Rect::from_x_y_ranges(self.across, rect.y_range())
    }

    fn cursor_line(&self, painter: &Painter, rect: Rect) {
        if let Some(cursor) = self.cursor {
            painter.vline(self.x(cursor), rect.y_range(), Stroke::new(1.0, self.palette.secondary));
        }
    }

    fn axis_ui(&self, ui: &mut Ui) {
        let (row, palette) = (self.row(ui, LINE), self.palette);
        for (seconds, label) in &self.ticks {
            ui.painter().text(
                pos2(self.x(*seconds), row.center().y),
                Align2::CENTER_CENTER,
                label,
                digits(),
                palette.secondary,
            );
        }
        let Some(cursor) = self.cursor else { return };
        let decimals = (2.0 - self.span.length().log10()).ceil().max(0.0) as usize;
        let mut label = clock_label(cursor, decimals);
        if self.axis.origin.is_date() {
            label += &format!("  {}", Span { from: cursor.round(), to: cursor }.interval(self.axis.origin).start);
        }
        let text = ui.painter().layout_no_wrap(label, digits(), palette.content);
        let half = text.size().x / 2.0 + 4.0;
        let middle = pos2(self.x(cursor).min(row.right() - half).max(row.left() + half), row.center().y);
        let tag = Rect::from_center_size(middle, vec2(2.0 * half, LINE - 2.0));
        ui.painter().rect_filled(tag, 3, palette.text);
        ui.painter().galley(middle - text.size() / 2.0, text, palette.content);
    }
}

fn small() -> FontId {
    FontId::proportional(12.0)
}

fn digits() -> FontId {
    FontId::monospace(11.0)
}

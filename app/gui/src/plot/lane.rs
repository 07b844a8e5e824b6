//! Rows of truth values: the verdict's strip, and a lane for each part of a hypothesis.

use egui::{Align2, CursorIcon, Rangef, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use shakedown_workbench::hypothesis::{Lane, Verdict};
use shakedown_workbench::plot::Span;

use super::{LINE, Stack, small};
use crate::theme;

/// No stretch that matters is drawn narrower than this.
const NARROWEST: f32 = 3.0;

impl Stack<'_> {
    fn stretches(&self, lane: &Lane) -> impl Iterator<Item = (Rangef, Verdict)> {
        let all = lane.stretches(self.span.interval(self.axis.origin), (self.across.span() / NARROWEST) as usize);
        all.into_iter().map(|(interval, value)| (self.range(Span::of(interval, self.axis.origin)), value))
    }

    /// Draws where a hypothesis holds, is violated or is in doubt. Returns the moment that was clicked.
    pub fn strip_ui(&self, ui: &mut Ui, strip: &Lane) -> Option<f64> {
        let row = self.row(ui, 28.0).shrink2(vec2(0.0, 3.0));
        let (palette, mut stretches) = (self.palette, self.stretches(strip).collect::<Vec<_>>());
        ui.painter().text(
            row.left_center() - vec2(6.0, 0.0),
            Align2::RIGHT_CENTER,
            "verdict",
            small(),
            palette.secondary,
        );
        // The gravest are drawn last, so that widening them hides only what is less grave.
        stretches.sort_by_key(|(_, verdict)| std::cmp::Reverse(*verdict));
        for (range, verdict) in stretches {
            let range = range.expand((NARROWEST - range.span()).max(0.0) / 2.0);
            let rect = Rect::from_x_y_ranges(range, row.y_range());
            let (painter, colour) = (ui.painter_at(rect), palette.tone(verdict.into()));
            painter.rect_filled(rect, 0, colour);
            if verdict == Verdict::Violated {
                for x in (0..(rect.width() + rect.height()) as usize).step_by(7).map(|step| rect.left() + step as f32) {
                    let ends = [pos2(x, rect.top()), pos2(x - rect.height(), rect.bottom())];
                    painter.line_segment(ends, (1.5, palette.content.gamma_multiply(0.4)));
                }
            }
            if rect.width() > 16.0 + 7.0 * verdict.word().len() as f32 {
                let word = painter.layout_no_wrap(verdict.word().to_owned(), theme::semibold(12.0), palette.content);
                let place = Rect::from_center_size(rect.center(), word.size());
                painter.rect_filled(place.expand2(vec2(4.0, 0.0)), 2, colour);
                painter.galley(place.min, word, palette.content);
            }
        }
        self.cursor_line(ui.painter(), row);
        let response = ui.interact(row, ui.make_persistent_id("strip"), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Verdict over time"));
        let response = response
            .on_hover_text("Red marks the moments whose demand was not met, such as a trigger with no answer in time.");
        self.cursor.filter(|_| response.on_hover_cursor(CursorIcon::PointingHand).clicked())
    }

    /// Draws where one part is true (filled), false (empty) or unknown (violet, half high).
    pub fn lane_ui(&self, ui: &mut Ui, lane: &Lane, is_culprit: bool) {
        let (head, bar, palette) = (self.row(ui, LINE), self.row(ui, 8.0), self.palette);
        if !ui.is_rect_visible(head.union(bar)) {
            return;
        }
        let (painter, mut under_cursor) = (ui.painter_at(head.union(bar)), None);
        painter.rect_filled(bar, 0, palette.rule);
        for (range, value) in self.stretches(lane) {
            let rect = Rect::from_x_y_ranges(range, bar.y_range());
            match value {
                Verdict::Holds => drop(painter.rect_filled(rect, 0, palette.secondary)),
                Verdict::Inconclusive => drop(painter.rect_filled(rect.shrink2(vec2(0.0, 2.0)), 0, palette.unsure)),
                Verdict::Violated => {}
            }
            under_cursor = self.cursor.filter(|x| range.contains(self.x(*x))).map(|_| value).or(under_cursor);
        }
        self.cursor_line(&painter, bar);
        let word = match under_cursor {
            Some(Verdict::Holds) => "true",
            Some(Verdict::Violated) => "false",
            Some(Verdict::Inconclusive) => "unknown",
            None if is_culprit => "this part failed",
            None => "",
        };
        let (font, colour) =
            if is_culprit { (theme::semibold(12.0), palette.bad) } else { (small(), palette.secondary) };
        let right =
            painter.text(head.right_bottom() - vec2(0.0, 1.0), Align2::RIGHT_BOTTOM, word, font.clone(), colour);
        let at = head.left_bottom() + vec2(12.0 * lane.depth as f32, -1.0);
        let painter = painter.with_clip_rect(head.with_max_x(right.left() - 8.0));
        painter.text(at, Align2::LEFT_BOTTOM, &lane.label, font, colour);
    }
}

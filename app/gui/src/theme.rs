//! Every colour, font and size of the window.

use std::sync::Arc;

use egui::epaint::text::VariationCoords;
use egui::style::ScrollStyle;
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Margin, Stroke, Style,
    TextStyle, Theme, Ui, Visuals, vec2,
};
use shakedown_workbench::Tone;
use shakedown_workbench::definitions::Side;
use shakedown_workbench::plot::Ink;

/// The height of a control or a row.
pub const ROW: f32 = 28.0;
/// The radius of corners.
pub const CORNER: u8 = 6;
/// The widest that prose and forms get.
pub const PROSE: f32 = 640.0;

/// The colours of one theme. The three verdicts stay apart for colour-blind eyes, which is why doubt is violet.
pub struct Palette {
    pub content: Color32,
    pub panel: Color32,
    pub hover: Color32,
    pub selection: Color32,
    pub text: Color32,
    pub secondary: Color32,
    pub border: Color32,
    pub rule: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub bad: Color32,
    pub unsure: Color32,
    pub fault: Color32,
    series: [Color32; 4],
}

const fn hex(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

const LIGHT: Palette = Palette {
    content: hex(0xFFFFFF),
    panel: hex(0xF3F5F7),
    hover: hex(0xE9EDF2),
    selection: hex(0xDCE8FA),
    text: hex(0x1B1F24),
    secondary: hex(0x555E69),
    border: hex(0x7A8490),
    rule: hex(0xDFE3E8),
    accent: hex(0x1B5FC1),
    good: hex(0x007568),
    bad: hex(0xB42318),
    unsure: hex(0x6B4FBB),
    fault: hex(0x8A5A00),
    series: [hex(0x1B5FC1), hex(0xC26A00), hex(0x30363D), hex(0xB0508A)],
};

const DARK: Palette = Palette {
    content: hex(0x14171C),
    panel: hex(0x1D2229),
    hover: hex(0x272D36),
    selection: hex(0x22344F),
    text: hex(0xE6E9ED),
    secondary: hex(0xA3ACB8),
    border: hex(0x76818F),
    rule: hex(0x2E353F),
    accent: hex(0x7AB4FF),
    good: hex(0x4FD6BE),
    bad: hex(0xFF7A66),
    unsure: hex(0xB9A3FF),
    fault: hex(0xF2CC60),
    series: [hex(0x5AA2FF), hex(0xF0A030), hex(0xE6E9ED), hex(0xC8709B)],
};

impl Palette {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    pub fn tone(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Bad => self.bad,
            Tone::Unsure => self.unsure,
            Tone::Good => self.good,
        }
    }

    pub fn ink(&self, ink: Ink) -> Color32 {
        match ink {
            Ink::Version(Side::Baseline) => self.series[0],
            Ink::Version(Side::Candidate) => self.series[1],
            Ink::Series(position) => self.series[position % self.series.len()],
        }
    }

    fn visuals(&self, mut visuals: Visuals) -> Visuals {
        let widgets = &mut visuals.widgets;
        for (state, fill, border) in [
            (&mut widgets.noninteractive, self.content, self.rule),
            (&mut widgets.inactive, self.content, self.border),
            (&mut widgets.hovered, self.hover, self.accent),
            (&mut widgets.active, self.selection, self.accent),
            (&mut widgets.open, self.selection, self.accent),
        ] {
            (state.bg_fill, state.weak_bg_fill, state.expansion) = (fill, fill, 0.0);
            (state.bg_stroke, state.fg_stroke) = (Stroke::new(1.0, border), Stroke::new(1.5, self.text));
            state.corner_radius = CornerRadius::same(CORNER);
        }
        (visuals.selection.bg_fill, visuals.selection.stroke) = (self.selection, Stroke::new(1.5, self.accent));
        Visuals {
            weak_text_color: Some(self.secondary),
            hyperlink_color: self.accent,
            faint_bg_color: self.panel,
            extreme_bg_color: self.panel,
            text_edit_bg_color: Some(self.content),
            warn_fg_color: self.fault,
            error_fg_color: self.bad,
            panel_fill: self.panel,
            window_fill: self.content,
            window_stroke: Stroke::new(1.0, self.rule),
            ..visuals
        }
    }
}

pub fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("semibold".into()))
}

/// Icons have a family of their own, as their code points collide with those of the text face.
pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("icons".into()))
}

/// Gives `context` the fonts and both themes.
pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallback = fonts.families[&FontFamily::Monospace].clone();
    for (name, bytes, weight, family) in [
        ("regular", damascene_fonts_inter::INTER_VARIABLE, 400.0, FontFamily::Proportional),
        ("semibold", damascene_fonts_inter::INTER_VARIABLE, 600.0, semibold(1.0).family),
        ("icons", lucide_icons::LUCIDE_FONT_BYTES, 400.0, icons(1.0).family),
    ] {
        // Icons sit on the baseline, which leaves them above the middle of the text beside them.
        let y_offset_factor = if name == "icons" { 0.1 } else { 0.0 };
        let tweak =
            FontTweak { coords: VariationCoords::new([(b"wght", weight)]), y_offset_factor, ..FontTweak::default() };
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes).tweak(tweak)));
        fonts.families.insert(family, [name.to_owned()].into_iter().chain(fallback.clone()).collect());
    }
    context.set_fonts(fonts);
    context.set_visuals_of(Theme::Light, LIGHT.visuals(Visuals::light()));
    context.set_visuals_of(Theme::Dark, DARK.visuals(Visuals::dark()));
    context.all_styles_mut(sizes);
}

fn sizes(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(12.0)),
        (TextStyle::Body, FontId::proportional(14.0)),
        (TextStyle::Button, FontId::proportional(14.0)),
        (TextStyle::Monospace, FontId::monospace(13.0)),
        (TextStyle::Heading, semibold(22.0)),
    ]);
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding) = (vec2(8.0, 8.0), vec2(10.0, 4.0));
    (spacing.interact_size, spacing.combo_height, spacing.combo_width) = (vec2(ROW, ROW), 440.0, ROW);
    (spacing.icon_width, spacing.icon_width_inner, spacing.icon_spacing) = (16.0, 9.0, 6.0);
    (spacing.window_margin, spacing.menu_margin) = (Margin::same(16), Margin::same(8));
    spacing.scroll = ScrollStyle {
        floating_allocated_width: 10.0,
        bar_width: 8.0,
        foreground_color: true,
        dormant_handle_opacity: 0.35,
        dormant_background_opacity: 0.0,
        ..ScrollStyle::thin()
    };
    // A selectable label would swallow the click on the row or card that it lies in.
    style.interaction.selectable_labels = false;
}

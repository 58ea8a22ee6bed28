//! The icons, each an SVG path on a grid of 24 by 24.

use leptos::prelude::*;

pub const LOGO: &str = "M4 12a8 8 0 1 0 2.6-5.9L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5";
pub const PROMPTS: &str = "M4 7h16M4 12h16M4 17h10";
pub const SESSIONS: &str = "M5 5h14v11H10l-5 4z";
pub const BOOKMARK: &str = "M7 4h10v16l-5-4-5 4z";
pub const TRASH: &str = "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13";
pub const SEARCH: &str = "M17 11a6 6 0 1 1-12 0 6 6 0 0 1 12 0zM15.5 15.5 20 20";
pub const COPY: &str = "M9 9h11v11H9zM5 15H4V4h11v1";
pub const EDIT: &str = "M4 20l1-4L16 5l3 3L8 19z";
pub const NOTE: &str = "M5 4h14v11l-5 5H5zM14 20v-5h5";
pub const TAG: &str = "M10 4 8 20M16 4l-2 16M5 9h15M4 15h15";
pub const BACK: &str = "M14 6l-6 6 6 6";
pub const LEAVE: &str = "M19 12H5M11 6l-6 6 6 6";
pub const FORWARD: &str = "M10 6l6 6-6 6";
pub const UP: &str = "M6 14l6-6 6 6";
pub const DOWN: &str = "M6 10l6 6 6-6";
pub const CLOSE: &str = "M7 7l10 10M17 7 7 17";
pub const CHART: &str = "M5 20V11M12 20V4M19 20v-6";
pub const REPEAT: &str = "M4 11V9a3 3 0 0 1 3-3h12l-3-3M20 13v2a3 3 0 0 1-3 3H5l3 3";
pub const CODE: &str = "M8 7l-5 5 5 5M16 7l5 5-5 5";
pub const MEMORY: &str = "M9.5 20h5M9 16.5c0-3-3-3.5-3-7a6 6 0 0 1 12 0c0 3.5-3 4-3 7z";
pub const SHARE: &str = "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7";
pub const CALENDAR: &str = "M5 6h14v14H5zM5 10h14M9 4v3M15 4v3";
pub const WRENCH: &str = "M15 4a5 5 0 0 0-4.6 7L4 17.5 6.5 20 13 13.6A5 5 0 0 0 20 9l-3 2-3-1-1-3z";
pub const TERMINAL: &str = "M5 7l5 5-5 5M12 18h7";
pub const FORK: &str = "M12 20v-7L6 6M12 13l6-7M5 10V5h5M19 10V5h-5";
pub const BOOK: &str = "M5 18V6a2 2 0 0 1 2-2h12v12H7a2 2 0 0 0 0 4h12M10 8h5";
pub const SLIDERS: &str = "M4 8h9M17 8h3M4 16h3M11 16h9M15 5v6M9 13v6";
pub const MENU: &str = "M4 7h16M4 12h16M4 17h16";

pub fn icon(path: &'static str) -> AnyView {
    view! {
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d=path />
        </svg>
    }
    .into_any()
}

//! The form of the way into a server. It takes references to secrets, or keeps a typed one in memory alone.

use std::path::PathBuf;

use egui::Ui;
use lucide_icons::Icon;
use shakedown_workbench::definitions::source::{Access, Cluster, Header, Hidden, Login, Route, Secret};

use super::{
    bar, button, caption, field, icon_button, labelled, path_field, prose, secret_field, text_field, variant, well,
};

pub fn cluster_ui(ui: &mut Ui, cluster: &mut Cluster) {
    path_field(ui, "Kubeconfig", "As for kubectl", &mut cluster.kubeconfig);
    field(ui, "Context", "The current one", &mut cluster.context);
    field(ui, "Namespace", "The context's", &mut cluster.namespace);
}

/// A source has a `cluster` of its own. A workload has that of its target, and no way through Grafana.
pub fn access_ui(ui: &mut Ui, access: &mut Access, cluster: Option<&mut Cluster>) {
    let Access { route, login, ca, certificate, key, headers } = access;
    let routes = [
        (Route::Direct, "Directly"),
        (Route::Grafana { data_source: String::new() }, "Through Grafana's proxy"),
        (Route::PortForward, "Through a Kubernetes port-forward"),
    ];
    let routes = routes.into_iter().filter(|(it, _)| cluster.is_some() || !matches!(it, Route::Grafana { .. }));
    labelled(ui, "Way in", |ui| variant(ui, "Way in", route, routes));
    match route {
        Route::Direct => {}
        Route::Grafana { data_source } => drop(field(ui, "Data source", "The default one, or a name", data_source)),
        Route::PortForward => cluster.into_iter().for_each(|cluster| cluster_ui(ui, cluster)),
    }
    let typed = || Secret::Typed(Hidden::default());
    let basic = Login::Basic { user: String::new(), password: typed() };
    let logins = [(Login::None, "None"), (Login::Token { token: typed() }, "A token"), (basic, "A user and password")];
    labelled(ui, "Login", |ui| variant(ui, "Login", login, logins));
    match login {
        Login::None => {}
        Login::Token { token } => secret_ui(ui, "Token", token),
        Login::Basic { user, password } => {
            field(ui, "User", "", user);
            secret_ui(ui, "Password", password);
        }
    }
    path_field(ui, "Certificate authority", "A PEM file, besides the system's", ca);
    path_field(ui, "Client certificate", "A PEM file", certificate);
    if certificate.is_some() || key.is_some() {
        path_field(ui, "Its key", "A PEM file, unless it is in the certificate's", key);
    }
    headers_ui(ui, "header", headers);
}

/// `noun` is what one of them is called.
pub fn headers_ui(ui: &mut Ui, noun: &str, headers: &mut Vec<Header>) {
    let mut number = 0;
    headers.retain_mut(|header| {
        number += 1;
        well(ui).show(ui, |ui| header_ui(ui, &format!("{noun} {number}"), header)).inner
    });
    headers.extend(button(ui, Icon::Plus, &format!("Add a {noun}")).clicked().then(Header::default));
}

/// Returns whether it stays.
fn header_ui(ui: &mut Ui, which: &str, header: &mut Header) -> bool {
    let (mut stays, mut is_secret) = (true, header.secret.is_some());
    let name = |ui: &mut Ui| {
        drop(text_field(ui, &format!("Name of {which}"), "X-Scope-OrgID", &mut header.name, f32::INFINITY))
    };
    bar(ui, name, |ui| {
        stays = !icon_button(ui, Icon::X, &format!("Remove {which}")).clicked();
        ui.checkbox(&mut is_secret, "Secret").accessible_name(format!("The value of {which} is secret"));
    });
    if is_secret != header.secret.is_some() {
        let text = std::mem::take(&mut header.value);
        header.secret = is_secret.then_some(Secret::Typed(Hidden { text }));
    }
    match &mut header.secret {
        Some(secret) => secret_ui(ui, &format!("Value of {which}"), secret),
        None => drop(text_field(ui, &format!("Value of {which}"), "Value", &mut header.value, f32::INFINITY)),
    }
    stays
}

fn secret_ui(ui: &mut Ui, name: &str, secret: &mut Secret) {
    let origins = [
        (Secret::Typed(Hidden::default()), "Typed here"),
        (Secret::Variable(String::new()), "From a variable"),
        (Secret::File(PathBuf::new()), "From a file"),
        (Secret::Command(String::new()), "From a command"),
    ];
    labelled(ui, name, |ui| {
        ui.horizontal(|ui| {
            variant(ui, &format!("Origin of: {name}"), secret, origins);
            match secret {
                Secret::Typed(hidden) => secret_field(ui, name, &mut hidden.text),
                Secret::Variable(variable) => drop(text_field(ui, name, "Its name", variable, f32::INFINITY)),
                Secret::Command(command) => {
                    drop(text_field(ui, name, "gcloud auth print-access-token", command, f32::INFINITY))
                }
                Secret::File(path) => {
                    let mut text = path.display().to_string();
                    if text_field(ui, name, "Its path", &mut text, f32::INFINITY).changed() {
                        *path = text.into();
                    }
                }
            }
        });
    });
    if matches!(secret, Secret::Typed(_)) {
        prose(ui, caption("It is never saved, so it is asked for again after a restart."));
    }
}

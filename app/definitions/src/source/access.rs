//! The way to a server: the route, the certificates and the login. Secrets are references, never values.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::is_default;

/// All that it takes to get an answer from a server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    /// What lies between here and the server.
    #[serde(skip_serializing_if = "is_default")]
    pub route: Route,
    /// Who asks.
    #[serde(skip_serializing_if = "is_default")]
    pub login: Login,
    /// A PEM file of authorities to trust besides the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca: Option<PathBuf>,
    /// A PEM file with the client's certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<PathBuf>,
    /// A PEM file with its key, unless that is in the certificate's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<PathBuf>,
    /// Sent with every request.
    #[serde(rename = "header", skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<Header>,
}

impl Access {
    pub(super) fn secrets(&self) -> impl Iterator<Item = &Secret> {
        let of_login = match &self.login {
            Login::None => None,
            Login::Token { token: secret } | Login::Basic { password: secret, .. } => Some(secret),
        };
        self.headers.iter().filter_map(|header| header.secret.as_ref()).chain(of_login)
    }

    /// The commands that connecting runs.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.secrets()
            .filter_map(|secret| if let Secret::Command(command) = secret { Some(command.as_str()) } else { None })
    }
}

/// What a source's URL stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Route {
    /// The server itself.
    #[default]
    Direct,
    /// A service of the source's [`Cluster`], as in `http://prometheus.monitoring:9090`.
    PortForward,
    /// Grafana, whose proxy passes requests on.
    Grafana {
        /// The name or UID of the data source. Empty is the default one of the source's kind.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        data_source: String,
    },
}

/// How a request says who asks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Login {
    /// It does not.
    #[default]
    None,
    /// With a token.
    Token {
        /// Where it comes from.
        token: Secret,
    },
    /// With HTTP's basic authentication.
    Basic {
        /// The user's name.
        user: String,
        /// Where the password comes from.
        password: Secret,
    },
}

/// Where a secret comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Secret {
    /// An environment variable of this name.
    Variable(String),
    /// The content of a file.
    File(PathBuf),
    /// What a command prints. It is split into words as a shell would, but no shell runs it.
    Command(String),
    /// What the user types into the window. It is never saved, so it is empty when it is read back.
    Typed(Hidden),
}

impl Secret {
    /// Whether `text` looks like a variable's name and not like its value: short words in one letter case.
    pub(super) fn can_name_a_variable(text: &str) -> bool {
        let is_word = |word: &str| word.len() <= 18 && word.chars().all(|letter| letter.is_ascii_alphanumeric());
        text.split('_').all(is_word) && (text == text.to_uppercase() || text == text.to_lowercase())
    }
}

/// A text that is neither printed nor saved.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hidden {
    /// The text.
    #[serde(skip)]
    pub text: String,
}

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

/// An extra header, with either a plain value or a secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// Its name.
    pub name: String,
    /// Its value, if that is no secret.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// Where its value comes from, if that is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
}

/// A Kubernetes cluster. Whatever is empty is as `kubectl` would have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    /// The kubeconfig file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubeconfig: Option<PathBuf>,
    /// The context in it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub context: String,
    /// The namespace.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
}

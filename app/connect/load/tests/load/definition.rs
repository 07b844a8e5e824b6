//! What a workload may say.

use crate::bench::experiment;

#[test]
fn a_workload_that_cannot_be_sent_as_written_is_refused_and_no_secret_is_repeated() {
    for (text, cause) in [
        ("request = [{}]", "it needs a url"),
        ("url = 'a'; rate = 300000", "workload.rate must be from 0.1 to 200000"),
        ("url = 'a'; timeout = '2m'", "timeout must be from"),
        ("url = 'a'; connections = 0", "connections must be from 1"),
        ("url = 'a'; script = 's.js'", "the built-in driver has no use for script"),
        ("url = 'http://me:hunter2@a'", "holds a login"),
        ("url = 'a'; access.route.kind = 'grafana'", "no traffic goes through Grafana"),
        ("url = 'a'; request = [{ path = '/?token=hunter2' }]", "request 1: its URL holds a login"),
        ("url = 'a'; request = [{ headers.Cookie = 'hunter2' }]", "carries a secret"),
        ("url = 'a'; request = [{ headers.Content-Length = '3' }]", "is the driver's to set"),
        ("url = 'a'; request = [{}, { method = 'get it' }]", "request 2: its method"),
        ("url = 'a'; request = [{ path = 'http://b/' }]", "no scheme or host"),
        ("url = 'a'; request = [{ weight = 0 }]", "weight must be from"),
        ("url = 'a'; request = [{ expect = [42] }]", "each status of expect"),
        ("url = 'a'; expired = [{ name = 'a b' }]", "expired: a header's name"),
        ("driver = 'locust'; users = 1", "either a script or a master"),
        ("driver = 'locust'; script = 's.py'", "a number of users"),
        ("driver = 'locust'; script = 's.py'; users = 1; rate = 5", "Locust has no use for rate"),
        ("driver = 'k6'", "k6 needs a script"),
        ("driver = 'k6'; script = 's.js'; image = 'k6'", "k6 has no use for image"),
        ("driver = 'k6-job'; script = 's.js'; rate = 5000", "to 1000"),
    ] {
        let error = experiment(&text.replace("; ", "\n")).unwrap_err();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{text}: {error}");
    }
    experiment("url = 'a'\nexpired = [{ name = 'Authorization', value = 'Bearer lapsed' }]").unwrap();
}

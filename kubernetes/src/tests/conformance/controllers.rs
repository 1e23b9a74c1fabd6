//! Sends the same requests to a server with the stand-ins and to one with kube-controller-manager, and compares the
//! answer to each and the objects after it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::process::Stdio;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext};
use applyrace_engine::api::{Apis, Credential, Reply, Sending};
use applyrace_engine::gate::filters::Filter;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::{FailedOperation, Phase};
use applyrace_engine::search::Guided;
use applyrace_engine::trial::{Experiment, Runner};
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_model::json::{entries, is_terminating, items, owner_references, text};
use applyrace_model::{Role, Time};
use applyrace_programs::{Program, Programs, Scratch, Supervised};
use applyrace_scenarios::{Spec, Strategy};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{eventually, request, send};
use crate::api::{Kubernetes, identity};
use crate::controllers::Controllers;
use crate::filters::aggregated::AggregatedApis;
use crate::filters::eks_identity::EksIdentity;
use crate::strategy::ResolvedStrategy;

const REAL_CONTROLLERS: &str = "serviceaccount,serviceaccount-token,resourcequota,pvc-protection,pv-protection,\
                                persistentvolume-binder,garbagecollector,namespace,deployment,replicaset";
const TOKEN: &str = "type: kubernetes.io/service-account-token";
const CLAIM: &str = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1536Mi}}";
const CONTAINERS: &str = "containers: [{name: a, image: a, resources: {requests: {cpu: 250m, memory: 64Mi}}}]";

/// What must not change is followed by steps that real controllers act on, which gives them the time to change it.
fn script() -> Vec<(String, String)> {
    let token = |name: &str, account: &str| {
        format!(
            "{{metadata: {{name: {name}, annotations: {{kubernetes.io/service-account.name: {account}}}}}, {TOKEN}}}"
        )
    };
    let pod = |name: &str, more: &str| format!("{{metadata: {{name: {name}}}, spec: {{{CONTAINERS}, {more}}}}}");
    // Only a pod on a node holds a claim, and with no kubelet it goes only if it is given no time.
    let mounting = format!(
        "{{metadata: {{name: web}}, spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, \
         spec: {{{CONTAINERS}, nodeName: none, terminationGracePeriodSeconds: 0, \
         volumes: [{{name: v, persistentVolumeClaim: {{claimName: data}}}}]}}}}}}}}"
    );
    let hard = "{count/configmaps: '1', pods: '5', requests.cpu: '1', requests.memory: 1Gi, requests.storage: 2Gi, \
                services.nodeports: '3', services.loadbalancers: '1', count/serviceaccounts: '9'}";
    let default_class = "{metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, \
                         provisioner: example.com/none}";
    let api = "{metadata: {name: v1.example.com}, spec: {group: example.com, version: v1, groupPriorityMinimum: 1, \
               versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: none}}}";
    let orphan = "{metadata: {name: orphan, ownerReferences: [{apiVersion: v1, kind: Secret, name: gone, uid: none}]}}";
    let steps: [(&str, &str); _] = [
        ("POST /api/v1/namespaces", "metadata: {name: a}"),
        ("POST /api/v1/namespaces", "metadata: {name: b}"),
        (
            "POST /api/v1/namespaces/a/persistentvolumeclaims",
            &format!("{{metadata: {{name: data}}, spec: {{{CLAIM}}}}}"),
        ),
        ("POST /apis/storage.k8s.io/v1/storageclasses", default_class),
        ("POST /apis/apps/v1/namespaces/a/deployments", &mounting),
        ("POST /api/v1/namespaces/a/serviceaccounts", "metadata: {name: ci}"),
        ("POST /api/v1/namespaces/a/secrets", &token("ci", "ci")),
        ("POST /api/v1/namespaces/a/secrets", &token("stray", "nobody")),
        ("DELETE /api/v1/namespaces/a/persistentvolumeclaims/data", "{}"),
        ("DELETE /api/v1/namespaces/a/serviceaccounts/ci", "{}"),
        ("DELETE /api/v1/namespaces/a/serviceaccounts/default", "{}"),
        ("POST /api/v1/namespaces/a/configmaps", orphan),
        ("POST /api/v1/namespaces/b/configmaps", "metadata: {name: first}"),
        ("POST /api/v1/namespaces/b/resourcequotas", &format!("{{metadata: {{name: q}}, spec: {{hard: {hard}}}}}")),
        ("POST /api/v1/namespaces/b/pods", &pod("lost", "serviceAccountName: nobody")),
        ("POST /api/v1/namespaces/b/pods", &pod("p", "restartPolicy: Always")),
        ("POST /api/v1/namespaces/b/configmaps", "metadata: {name: second}"),
        ("DELETE /api/v1/namespaces/b/configmaps/first", "{}"),
        ("POST /api/v1/namespaces/b/configmaps", "metadata: {name: second, finalizers: [example.com/hold]}"),
        (
            "POST /api/v1/namespaces/b/services",
            "{metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
        ),
        ("POST /api/v1/namespaces/b/persistentvolumeclaims", &format!("{{metadata: {{name: c}}, spec: {{{CLAIM}}}}}")),
        ("PATCH /api/v1/namespaces/b/resourcequotas/q", "spec: {hard: {count/configmaps: null, services: '4'}}"),
        ("DELETE /api/v1/namespaces/b/pods/p", "{}"),
        ("DELETE /api/v1/namespaces/b/persistentvolumeclaims/c", "{}"),
        ("DELETE /apis/apps/v1/namespaces/a/deployments/web", "propagationPolicy: Foreground"),
        ("DELETE /api/v1/namespaces/b", "{}"),
        ("PATCH /api/v1/namespaces/b/configmaps/second", "metadata: {finalizers: null}"),
        ("POST /apis/apiregistration.k8s.io/v1/apiservices", api),
        ("DELETE /api/v1/namespaces/a", "{}"),
        ("DELETE /apis/apiregistration.k8s.io/v1/apiservices/v1.example.com", "{}"),
    ];
    steps.map(|(line, body)| (line.to_owned(), body.to_owned())).into()
}

/// What controllers have to do with, by object. A Deployment's Pods are left out, as the stand-ins make none.
type Objects = BTreeMap<String, Value>;

/// `is_at_rest` says that no controller is in the middle of anything.
async fn objects(client: &kube::Client, is_at_rest: bool) -> Objects {
    let core = ["namespaces", "serviceaccounts", "secrets", "configmaps", "resourcequotas", "persistentvolumeclaims"];
    let paths = core.map(|plural| format!("/api/v1/{plural}")).into_iter();
    let mut all = Objects::new();
    for path in paths.chain(["deployments", "replicasets"].map(|plural| format!("/apis/apps/v1/{plural}"))) {
        for object in items(&send(client, request(&format!("GET {path}"), "{}")).await.1["items"]) {
            let metadata = &object["metadata"];
            let home = metadata["namespace"].as_str().unwrap_or(text(&metadata["name"]));
            let name = owner_references(object).first().map_or(&metadata["name"], |owner| &owner["name"]);
            // A real controller says so once it has found that it cannot finish.
            let is_held = items(&object["status"]["conditions"]).iter().any(|it| it["status"] == "True");
            let summary = json!({
                "terminating": is_terminating(object),
                "held": path.ends_with("namespaces") && is_terminating(object) && (is_at_rest || is_held),
                "finalizers": metadata["finalizers"],
                "data": entries(&object["data"]).map(|(key, _)| key).collect::<Vec<_>>(),
                "quota": [object["status"]["hard"], object["status"]["used"]],
                "class": object["spec"]["storageClassName"],
                "replicas": object["spec"]["replicas"],
            });
            all.extend(["a", "b"].contains(&home).then(|| (format!("{path} {home} {name}"), summary)));
        }
    }
    all
}

/// A request's status, its message if it failed, and the objects afterwards.
type Outcome = ((u16, String), Objects);

fn answer(status: u16, body: &Value) -> (u16, String) {
    (status, if status < 300 { String::new() } else { text(&body["message"]).to_owned() })
}

struct Script {
    client: kube::Client,
    outcomes: Rc<RefCell<Vec<Outcome>>>,
}

#[async_trait(?Send)]
impl Actor for Script {
    fn name(&self) -> &str {
        "script"
    }

    fn role(&self) -> Role {
        Role::Actor
    }

    async fn run(&self, phase: Phase, mut context: ActorContext) -> Vec<FailedOperation> {
        if phase != Phase::Race {
            return Vec::new();
        }
        for (line, body) in script() {
            let reply = context.send(request(&line, &body), Sending::new(Credential::Fixed(identity::admin()))).await;
            let Reply::Answer(reply) = reply else { panic!("{line}: no answer") };
            // The clock moves only once every reaction is done.
            context.sleep(Time::seconds(60)).await;
            let _busy = context.busy();
            let objects = objects(&self.client, true).await;
            self.outcomes.borrow_mut().push((answer(reply.status, &reply.body), objects));
        }
        Vec::new()
    }
}

async fn with_stand_ins() -> Vec<Outcome> {
    let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
    let mut server = Kubernetes::connect(cluster.client()).await.unwrap();
    let strategy = Strategy::of_spec("script", Spec::default(), Vec::new());
    let strategy = ResolvedStrategy::new(&strategy, &server.own_kinds).unwrap();
    let identity = EksIdentity::new(strategy.spec.auth_cache);
    let Controllers { mut actors, filters: own } =
        Controllers::new(&Rc::new(strategy), Scheduling::Scheduled, Vec::new());
    let outcomes = Rc::<RefCell<Vec<Outcome>>>::default();
    actors.push(Box::new(Script { client: cluster.client(), outcomes: outcomes.clone() }));
    let filters = [Box::new(identity) as Box<dyn Filter>, Box::new(AggregatedApis)].into_iter().chain(own).collect();
    let experiment = &mut Experiment { actors, filters, ..Experiment::default() };
    let mut runner = Runner::new(experiment, Apis::new(vec![&mut server]));
    if let Err(halt) = runner.run(&mut Guided::default(), &|_, _| false).await.unwrap().ending {
        panic!("{halt}");
    }
    outcomes.take()
}

async fn start_real_controllers(cluster: &Cluster, folder: &Scratch) -> Supervised {
    let keys = rcgen::generate_simple_self_signed(Vec::new()).unwrap();
    folder.write("kubeconfig", &cluster.kubeconfig().unwrap()).unwrap();
    folder.write("token.key", &keys.signing_key.serialize_pem()).unwrap();
    folder.write("ca.crt", &keys.cert.pem()).unwrap();
    let mut command = tokio::process::Command::new(Programs::new().path(Program::KubeControllerManager).await.unwrap());
    command.env_clear().current_dir(folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
    command.args(["--kubeconfig=kubeconfig", "--service-account-private-key-file=token.key", "--root-ca-file=ca.crt"]);
    command.args(["--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"]);
    command.arg(format!("--controllers={REAL_CONTROLLERS}"));
    Supervised::spawn(command).unwrap()
}

#[tokio::test]
async fn the_stand_ins_write_what_the_real_controllers_do() {
    let (cluster, folder) = (Cluster::start_reference(&Programs::new()).await.unwrap(), Scratch::new("real").unwrap());
    let (_controllers, client) = (start_real_controllers(&cluster, &folder).await, cluster.client());
    let outcomes = with_stand_ins().await;
    assert_eq!(outcomes.len(), script().len());
    assert_eq!(outcomes.iter().filter(|((status, _), _)| *status == 403).count(), 2, "the account, and the quota");
    for ((line, body), (ours, our_objects)) in script().into_iter().zip(outcomes) {
        // Admission reads accounts and quotas from caches, which trail the controllers' writes.
        if line.starts_with("POST /api/v1/namespaces/") {
            let tried = async || send(&client, request(&format!("{line}?dryRun=All"), &body)).await.0;
            eventually(&ours.0, tried).await;
        }
        let (status, reply) = send(&client, request(&line, &body)).await;
        assert_eq!(answer(status, &reply), ours, "{line} {body}");
        let real = eventually(&our_objects, async || objects(&client, false).await).await;
        assert_eq!(real, our_objects, "after {line} {body}");
    }
}

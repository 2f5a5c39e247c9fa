//! Each type against Azure's real rows. Every figure was worked out from those rows, and its comment has the sum.
//! A month has 730 hours, which are 30.4167 days.

use serde_json::{Value, json};

use super::{priced_by, world_with};
use crate::{
    standins::{
        arm::rows::{self, Row},
        prices::Prices,
    },
    support::{
        repo::Repo,
        shared_folder,
        templates::{resource, template},
        world::{id, stack_id},
    },
};

/// The recordings have machines only for this region, and everything else only for West Europe.
const MEXICO: &str = "mexicocentral";

fn real_prices() -> Prices {
    let mut all = Vec::new();
    for region in ["westeurope", MEXICO] {
        for file in std::fs::read_dir(shared_folder().join("prices").join(region)).unwrap() {
            let mut reply: Value = serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
            all.append(reply["Items"].as_array_mut().unwrap());
        }
    }
    Prices::start(all, 1000)
}

fn cost_of(rows: Vec<Value>) -> Value {
    let (prices, folder) = (real_prices(), Repo::without_git());
    let run = priced_by(folder.run(&["report", "-", "--cost", "--format", "json"]), &prices);
    run.stdin(rows::document(&stack_id("app"), rows).to_string()).output().json()["cost"].clone()
}

/// Creates each resource, and compares the sum of its priced parts with the figure. `None` means that it has none.
fn check(cases: &[(&str, Value, Option<f64>)]) {
    let name = |position: usize, kind: &str| vec![format!("r{position}"); kind.matches('/').count()].join("/");
    let create = |(position, (kind, body, _)): (usize, &(&str, Value, _))| {
        let mut body = body.clone();
        body.as_object_mut().unwrap().entry("location").or_insert("westeurope".into());
        rows::create(&id(kind, &name(position, kind)), body)
    };
    let cost = cost_of(cases.iter().enumerate().map(create).collect());
    let mut wrong = Vec::new();
    for (position, (kind, body, expected)) in cases.iter().enumerate() {
        let own = |list: &str| {
            Vec::from_iter(cost[list].as_array().unwrap().iter().filter(|it| it["name"] == name(position, kind)))
        };
        let sum =
            own("items").iter().map(|item| item["monthlyChange"].as_f64().unwrap()).reduce(|sum, more| sum + more);
        let is_right = match (sum, expected) {
            (Some(sum), Some(expected)) => (sum - expected).abs() < 0.021,
            (None, None) => !own("unpriced").is_empty(),
            _ => false,
        };
        if !is_right {
            wrong.push(format!("{kind} {body}: {sum:?}, not {expected:?}, {}", json!(own("unpriced"))));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn sku(name: &str) -> Value {
    json!({ "sku": { "name": name } })
}

fn sized(name: &str, capacity: u32) -> Value {
    json!({ "sku": { "name": name, "capacity": capacity } })
}

fn with(mut body: Value, properties: Value) -> Value {
    body["properties"] = properties;
    body
}

fn properties(properties: Value) -> Value {
    with(json!({}), properties)
}

#[test]
#[ignore = "needs the recordings"]
fn app_service_plans() {
    const PLAN: &str = "Microsoft.Web/serverfarms";
    let linux = |body| with(body, json!({ "reserved": true }));
    check(&[
        (PLAN, sized("P1v3", 2), Some(493.48)),  // 2 × 0.338 an hour
        (PLAN, linux(sku("P0V3")), Some(64.97)), // 0.089
        (PLAN, linux(sku("B1")), Some(13.14)),   // 0.018
        (PLAN, sku("P1"), Some(219.0)),          // 0.3
        (PLAN, sku("F1"), Some(0.0)),
        (PLAN, sku("Y1"), Some(0.0)),
        (PLAN, sku("EP1"), None),
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn machines_scale_sets_and_clusters() {
    const VM: &str = "Microsoft.Compute/virtualMachines";
    const SET: &str = "Microsoft.Compute/virtualMachineScaleSets";
    const AKS: &str = "Microsoft.ContainerService/managedClusters";
    let in_mexico = |mut body: Value| {
        body["location"] = MEXICO.into();
        body
    };
    let profile = |size: &str, publisher: &str| json!({ "hardwareProfile": { "vmSize": size }, "storageProfile": { "imageReference": { "publisher": publisher } } });
    let vm = |size, publisher, (name, value): (&str, &str)| {
        let mut profile = profile(size, publisher);
        profile[name] = value.into();
        in_mexico(properties(profile))
    };
    let regular = ("priority", "Regular");
    let set =
        |system: &str| json!({ "virtualMachineProfile": { "storageProfile": { "osDisk": { "osType": system } } } });
    let pools = json!({ "agentPoolProfiles": [
        { "name": "system", "count": 3, "vmSize": "Standard_D2s_v5" },
        { "name": "win", "count": 1, "vmSize": "Standard_D4s_v3", "osType": "Windows" },
    ] });
    let tier = |tier: &str| json!({ "sku": { "name": "Base", "tier": tier } });
    check(&[
        (VM, vm("Standard_D2s_v5", "Canonical", regular), Some(77.38)), // 0.106
        (VM, vm("standard_d2s_v5", "MicrosoftWindowsServer", regular), Some(144.54)), // 0.198
        (VM, vm("Standard_B2s", "MicrosoftWindowsServer", ("licenseType", "Windows_Server")), Some(33.43)), // 0.0458
        (VM, vm("Standard_D2s_v5", "Canonical", ("priority", "Spot")), None),
        (VM, vm("Standard_D2s_v5", "Contoso", regular), None),
        (SET, in_mexico(with(sized("Standard_DS2_v2", 4), set("Linux"))), Some(365.0)), // 4 × 0.125
        (SET, in_mexico(with(sized("Standard_D2ds_v6", 2), set("Windows"))), Some(334.34)), // 2 × 0.229
        (AKS, in_mexico(with(tier("Free"), pools)), Some(520.49)),                      // 3 × 0.106 + 0.395
        (AKS, tier("Standard"), Some(73.0)),                                            // 0.1
        (AKS, tier("Premium"), Some(438.0)),                                            // 0.6
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn a_node_pool_is_in_its_clusters_region_and_a_database_is_resized_from_azures_spelling() {
    let cluster = json!({ "location": MEXICO });
    let pool = |count: u32| properties(json!({ "count": count, "vmSize": "Standard_B2s" }));
    let live = json!({ "location": "westeurope", "sku": { "name": "Standard", "tier": "Standard", "capacity": 10 } });
    let cost = cost_of(vec![
        rows::modify(&id("Microsoft.ContainerService/managedClusters", "aks"), cluster.clone(), cluster),
        rows::modify(&id("Microsoft.ContainerService/managedClusters/agentPools", "aks/work"), pool(2), pool(12)),
        rows::modify(
            &id("Microsoft.Sql/servers/databases", "sql/db"),
            live,
            json!({ "location": "westeurope", "sku": { "name": "S3" } }),
        ),
    ]);
    // 10 × 0.0458 an hour, and 4.8387 − 0.4839 a day.
    assert_eq!([&cost["items"][0]["monthlyChange"], &cost["items"][1]["monthlyChange"]], [334.34, 132.46], "{cost}");
}

#[test]
#[ignore = "needs the recordings"]
fn disks() {
    const DISK: &str = "Microsoft.Compute/disks";
    let disk = |kind, gib: u32| with(sku(kind), json!({ "diskSizeGB": gib }));
    let fast =
        with(sku("PremiumV2_LRS"), json!({ "diskSizeGB": 100, "diskIOPSReadWrite": 4000, "diskMBpsReadWrite": 225 }));
    let own_disk = |option: &str| json!({ "lun": 0, "createOption": option, "diskSizeGB": 128, "managedDisk": { "storageAccountType": "Premium_LRS" } });
    let of_vm = json!({ "storageProfile": { "osDisk": own_disk("FromImage"), "dataDisks": [own_disk("Attach")] } });
    check(&[
        (DISK, disk("Premium_LRS", 100), Some(21.68)),      // P10 a month
        (DISK, disk("StandardSSD_ZRS", 1024), Some(115.2)), // E30
        (DISK, disk("Standard_LRS", 4), Some(1.54)),        // S4, which is the smallest
        (DISK, fast, Some(20.08)),                          // 100 × 0.00013 + 1000 × 0.000008 + 100 × 0.000065 an hour
        (DISK, sku("Premium_LRS"), None),
        ("Microsoft.Compute/virtualMachines", properties(of_vm), Some(21.68)),
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn databases() {
    const SQL: &str = "Microsoft.Sql/servers/databases";
    const POSTGRES: &str = "Microsoft.DBforPostgreSQL/flexibleServers";
    const MYSQL: &str = "Microsoft.DBforMySQL/flexibleServers";
    let zone_redundant = json!({ "zoneRedundant": true, "maxSizeBytes": 107_374_182_400_u64 });
    let highly_available =
        json!({ "storage": { "storageSizeGB": 128 }, "highAvailability": { "mode": "ZoneRedundant" } });
    check(&[
        (SQL, sku("Basic"), Some(4.9)),            // 0.161 a day
        (SQL, sku("S0"), Some(14.72)),             // 0.4839
        (SQL, sized("Premium", 250), Some(912.5)), // P2, 30
        (SQL, sku("GP_Gen5_2"), Some(244.46)),     // 2 × 0.167439 an hour. The recordings lack the licence.
        (SQL, with(sized("BC_Gen5", 4), json!({ "maxSizeBytes": 10_737_418_240_u64 })), Some(981.72)), // 4 × 0.334879, and 13 × 0.2975 a month
        (SQL, with(sku("GP_Gen5_2"), zone_redundant), Some(426.75)), // 2 × (0.167439 + 0.100463), and 130 × 0.274 a month
        (SQL, sku("GP_S_Gen5_2"), None),
        ("Microsoft.Sql/servers/elasticPools", sized("StandardPool", 100), Some(220.52)), // 7.25 a day
        (POSTGRES, sku("Standard_B1ms"), Some(14.53)),                                    // 0.0199
        (POSTGRES, sku("Standard_E4ds_v4"), Some(440.92)),                                // 4 × 0.151
        (POSTGRES, with(sku("Standard_D2ds_v5"), highly_available), Some(344.57)), // 2 × (2 × 0.106, and 128 × 0.1369 a month)
        (MYSQL, sku("Standard_B2ms"), Some(116.22)),                               // 0.1592
        (MYSQL, with(sku("Standard_D2ds_v4"), json!({ "storage": { "storageSizeGB": 20 } })), Some(150.93)), // 2 × 0.1015, and 20 × 0.1369
        (MYSQL, sku("Standard_E4ds_v5"), Some(417.56)),                                                      // 0.572
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn caches_apis_registries_and_buses() {
    const REDIS: &str = "Microsoft.Cache/redis";
    const APIM: &str = "Microsoft.ApiManagement/service";
    const REGISTRY: &str = "Microsoft.ContainerRegistry/registries";
    const BUS: &str = "Microsoft.ServiceBus/namespaces";
    let cache = |name: &str, family: &str, size: u32, shards: u32| {
        properties(json!({ "sku": { "name": name, "family": family, "capacity": size }, "shardCount": shards }))
    };
    check(&[
        (REDIS, cache("Basic", "C", 0, 0), Some(16.06)),     // 0.022
        (REDIS, cache("Standard", "C", 1, 0), Some(100.74)), // 0.138
        (REDIS, cache("Premium", "P", 1, 3), Some(1215.45)), // 3 × 0.555
        (APIM, sized("Developer", 1), Some(48.03)),          // 0.0658
        (APIM, sized("Premium", 2), Some(4192.76)),          // 3.829 + 1.9145
        (APIM, sized("StandardV2", 2), Some(1200.0)),        // 0.9589 + 0.68493
        (REGISTRY, sku("Basic"), Some(5.07)),                // 0.1666 a day
        (REGISTRY, sku("Premium"), Some(50.69)),             // 1.6666
        (BUS, sku("Standard"), Some(10.0)),                  // 10 a month
        (BUS, sized("Premium", 2), Some(1354.15)),           // 2 × 0.9275
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn firewalls_gateways_and_addresses() {
    const FIREWALL: &str = "Microsoft.Network/azureFirewalls";
    const VPN: &str = "Microsoft.Network/virtualNetworkGateways";
    const GATEWAY: &str = "Microsoft.Network/applicationGateways";
    const ADDRESS: &str = "Microsoft.Network/publicIPAddresses";
    let firewall = |name: &str, tier: &str| properties(json!({ "sku": { "name": name, "tier": tier } }));
    let scaling = json!({ "sku": { "name": "WAF_v2" }, "autoscaleConfiguration": { "minCapacity": 0 } });
    check(&[
        (FIREWALL, firewall("AZFW_VNet", "Standard"), Some(912.5)), // 1.25
        (FIREWALL, firewall("AZFW_Hub", "Premium"), Some(1277.5)),  // 1.75
        (VPN, properties(sku("VpnGw2AZ")), Some(394.2)),            // 0.54
        (VPN, properties(sku("Basic")), Some(26.28)),               // 0.036
        (VPN, properties(json!({ "gatewayType": "ExpressRoute", "sku": { "name": "ErGw1AZ" } })), Some(263.53)), // 0.361
        (GATEWAY, properties(scaling), Some(341.64)),                // 0.468
        (GATEWAY, properties(sized("Standard_v2", 2)), Some(306.6)), // 0.26 + 20 × 0.008
        (GATEWAY, properties(sized("WAF_Medium", 2)), Some(206.04)), // 2 × 0.14112
        (ADDRESS, sku("Standard"), Some(3.65)),                      // 0.005
        (ADDRESS, with(sku("Basic"), json!({ "publicIPAllocationMethod": "Dynamic" })), Some(2.92)), // 0.004
        ("Microsoft.Network/bastionHosts", sku("Standard"), None),
    ]);
}

#[test]
#[ignore = "needs the recordings"]
fn what_the_live_resource_has_and_the_template_lacks_hides_no_resize() {
    let resized = |kind: &str, name: &str, mut live: Value, mut declared: Value| {
        (live["location"], declared["location"]) = ("westeurope".into(), "westeurope".into());
        cost_of(vec![rows::modify(&id(kind, name), live, declared)])["monthlyChange"].clone()
    };
    let disk = |properties| with(sku("Premium_LRS"), properties);
    let (live, declared) = (disk(json!({ "diskSizeGB": 128, "tier": "P10" })), disk(json!({ "diskSizeGB": 1024 })));
    assert_eq!(resized("Microsoft.Compute/disks", "disk", live, declared), 127.0); // 148.68 − 21.68 a month

    let scaling = properties(json!({ "sku": { "name": "WAF_v2" }, "autoscaleConfiguration": { "minCapacity": 1 } }));
    let fixed = properties(sized("WAF_v2", 10));
    assert_eq!(resized("Microsoft.Network/applicationGateways", "gateway", scaling, fixed), 946.08); // 90 × 0.0144
}

#[test]
#[ignore = "needs the recordings"]
fn a_node_pool_counts_once_and_a_deleted_machine_leaves_its_disk() {
    const AKS: &str = "Microsoft.ContainerService/managedClusters";
    let pool = json!({ "name": "work", "count": 2, "vmSize": "Standard_D2s_v5" });
    let cluster = with(json!({ "location": MEXICO }), json!({ "agentPoolProfiles": [pool] }));
    let as_child = rows::create(&id(&format!("{AKS}/agentPools"), "aks/work"), properties(pool));
    assert_eq!(cost_of(vec![rows::create(&id(AKS, "aks"), cluster), as_child])["monthlyChange"], 154.76);

    let disk = json!({ "createOption": "FromImage", "diskSizeGB": 128, "managedDisk": { "storageAccountType": "Premium_LRS" } });
    let before = with(json!({ "location": "westeurope" }), json!({ "storageProfile": { "osDisk": disk } }));
    let mut deleted = rows::delete(&id("Microsoft.Compute/virtualMachines", "vm"));
    deleted["resourceConfigurationChanges"] = json!({ "before": before });
    let cost = cost_of(vec![deleted]);
    assert_eq!((&cost["monthlyChange"], &cost["items"][0]["effect"]), (&json!(0.0), &json!("detach")));
}

#[test]
#[ignore = "needs the recordings"]
fn a_node_pool_that_moves_out_of_its_clusters_list_costs_nothing_more() {
    const AKS: &str = "Microsoft.ContainerService/managedClusters";
    let pool = |name: &str| json!({ "name": name, "count": 2, "vmSize": "Standard_D2s_v5" });
    let cluster = |pools: Value| {
        resource(AKS, "aks").with("location", MEXICO.into()).with("properties", json!({ "agentPoolProfiles": pools }))
    };
    let world = world_with(&[cluster(json!([pool("system"), pool("work")]))], "");
    let as_child = resource(&format!("{AKS}/agentPools"), "aks/work").with("location", Value::Null);
    world.repo.write_json(
        "app.json",
        &template([cluster(json!([pool("system")])), as_child.with("properties", pool("work"))]),
    );
    let prices = real_prices();
    let cost =
        priced_by(world.check(&["--base", "main", "--offline", "--cost"]), &prices).output().json()["cost"].clone();
    assert_eq!(cost["summary"], "no change in fixed prices", "{cost}");
}

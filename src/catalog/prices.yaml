# How each type of resource maps to the meters of Azure's retail price list. A new type is one entry.
#
# An entry has `types`, and `parts` that are priced one by one. A part has these keys:
#
#   name      What it is called after the resource's name. The main part has none.
#   at        Paths to an object or a list in the body. The part exists once for each object at the first that is set.
#   stays     The part stays when a deploy leaves it out of the list.
#   outlives-when  The part stays when its resource is deleted.
#   child     The part may also be declared as a child resource of this type, under the item's name.
#   always-there   The resource has the part also when it states no size for it.
#   optional  The part is left out silently when no case fits. Otherwise it is listed as not priced.
#   skip-when The part doesn't exist while this holds.
#   values    Named texts. Each has a list of alternatives, and takes the first whose settings are all there. An
#             alternative is a text, a `value` with a `when`, a number to `round-up`, or the `largest-of` or `product-of` numbers.
#   cases     The first whose `when` holds gives the `size` that is shown, and either `charges` or `not-priced`.
#             A case may have further `values`.
#
# In a text, `{.sku.name}` is a setting of the resource, `{item.name}` one of the part's object, and `{count}` a value or a
# group that a pattern has captured. `when` has a regular expression for each text, in any letter case. An unset setting
# is empty there. A setting that only Azure knows makes the part not priced. After a colon, `upper` puts a text in capitals,
# `gib` turns bytes into GiB, `pattern` keeps it from being escaped, and in `when`, `set` gives that word for any value.
#
# A charge has a pattern for each of `product`, `sku`, `meter`, `unit`, `arm-sku` and `except-sku` that it needs, and
# spaces in those don't count. Exactly one price must fit. `from` picks the tier that starts at that quantity, `times` has the factors of the
# quantity, and `ask` narrows the request to one SKU.

- types: [Microsoft.Web/serverfarms]
  parts:
    - values:
        count: ["{.sku.capacity}", "1"]
        system: [{ when: { "{.properties.reserved}": "true" }, value: Linux }, Windows]
        ending: [{ when: { "{system}": Linux }, value: " - Linux" }, ""]
        sku: [{ when: { "{.sku.name}": D1 }, value: Shared }, "{.sku.name}"]
      cases:
        - { when: { "{sku}": Y1|FC1 }, size: "{sku}, billed by usage" }
        - { when: { "{sku}": '(EP|WS)\d' }, not-priced: whatif-gate has no prices for plans that scale by themselves }
        - size: "{count} × {sku}, {system}"
          charges:
            - { service: Azure App Service, product: "Azure App Service .+ Plan{ending}", sku: "{sku}", times: ["{count}"] }

- types: [Microsoft.Compute/virtualMachines, Microsoft.Compute/virtualMachineScaleSets]
  parts:
    - at: &machine [properties.virtualMachineProfile, properties]
      values:
        size: ["{item.hardwareProfile.vmSize}", "{.sku.name}"]
        count: &machines [{ when: { "{.sku.name}": "" }, value: "1" }, "{.sku.capacity}"]
        system:
          - "{item.storageProfile.osDisk.osType}"
          - { when: { "{item.osProfile.windowsConfiguration}": .+ }, value: Windows }
          - { when: { "{item.osProfile.linuxConfiguration}": .+ }, value: Linux }
          - { when: { "{item.storageProfile.imageReference.publisher}": MicrosoftWindows.* }, value: Windows }
          - when: { "{item.storageProfile.imageReference.publisher}": Canonical|Debian|RedHat|SUSE|OpenLogic|almalinux|MicrosoftCBLMariner }
            value: Linux
        # With a licence of the customer's own, Windows costs what Linux does.
        product:
          - { when: { "{system}": Windows, "{item.licenseType}": "|None" }, value: ".*Series Windows" }
          - &linux "(Virtual Machines .*Series|.*Series Linux)"
      cases:
        - { when: { "{item.hardwareProfile.vmSize}{.sku.name}": "" }, not-priced: it states no size }
        - { when: { "{item.priority}": Spot|Low }, not-priced: a Spot price changes all the time }
        - values: { licence: [{ when: { "{item.licenseType}": Windows_.* }, value: " with your licence" }, ""] }
          size: "{count} × {size}, {system}{licence}"
          charges: &compute
            - service: Virtual Machines
              ask: { armSkuName: "{size}" }
              arm-sku: "{size}"
              product: "{product:pattern}"
              except-sku: .*(Spot|Low Priority)
              times: ["{count}"]
    - name: software
      at: *machine
      optional: true
      values: { count: *machines, size: ["{item.hardwareProfile.vmSize}", "{.sku.name}"] }
      cases:
        - when: { "{item.storageProfile.imageReference.publisher}{.plan.name}": "RedHat.*|SUSE.*|MicrosoftSQLServer.*", "{count}{size}": .* }
          not-priced: the image has a licence fee of its own
        - { when: { "{.plan.name}": .+ }, not-priced: the Marketplace image may have a fee of its own }
    - name: OS disk
      at: [properties.virtualMachineProfile.storageProfile.osDisk, properties.storageProfile.osDisk]
      # Most templates leave the size to the image.
      optional: true
      always-there: true
      outlives-when: &left_behind { "{item.deleteOption}": "|Detach", "{.sku.name}": "" }
      values: &disk_of_machine
        count: *machines
        # A disk that is attached is a resource of its own, and an ephemeral one is free.
        kind: [{ when: { "{item.createOption}": FromImage|Empty, "{item.diffDiskSettings}": "" }, value: "{item.managedDisk.storageAccountType}" }]
        gib: ["{item.diskSizeGB}"]
        iops: ["{item.diskIOPSReadWrite}"]
        mbps: ["{item.diskMBpsReadWrite}"]
        tier: &disk_tier
          - round-up: "{gib}"
            to: [[4, "1"], [8, "2"], [16, "3"], [32, "4"], [64, "6"], [128, "10"], [256, "15"], [512, "20"], [1024, "30"],
              [2048, "40"], [4096, "50"], [8192, "60"], [16384, "70"], [32767, "80"]]
        hdd-tier: &hdd_tier [{ when: { "{tier}": "[123]" }, value: "4" }, "{tier}"]
      cases: &disk_cases
        - when: { "{kind}": Premium_(?<copies>LRS|ZRS), "{gib}": .+ }
          size: "{count} × {gib} GiB Premium SSD, P{tier} {copies}"
          charges:
            - { service: Storage, ask: { skuName: "P{tier} {copies:upper}" }, product: Premium SSD Managed Disks, meter: "P{tier} {copies} Disk", times: ["{count}"] }
        - when: { "{kind}": StandardSSD_(?<copies>LRS|ZRS), "{gib}": .+ }
          size: "{count} × {gib} GiB Standard SSD, E{tier} {copies}"
          charges:
            - { service: Storage, ask: { skuName: "E{tier} {copies:upper}" }, product: Standard SSD Managed Disks, meter: "E{tier} {copies} Disk", times: ["{count}"] }
        - when: { "{kind}": Standard_LRS, "{gib}": .+ }
          size: "{count} × {gib} GiB Standard HDD, S{hdd-tier}"
          charges:
            - { service: Storage, ask: { skuName: "S{hdd-tier} LRS" }, product: Standard HDD Managed Disks, meter: "S{hdd-tier} LRS Disk", times: ["{count}"] }
        - when: { "{kind}": PremiumV2_LRS, "{gib}": .+ }
          values: { iops: ["{iops}", "3000"], mbps: ["{mbps}", "125"] }
          size: "{count} × {gib} GiB Premium SSD v2, {iops} IOPS, {mbps} MB/s"
          charges:
            - &ssd_v2 { service: Storage, ask: { skuName: Premium LRS }, product: Azure Premium SSD v2, meter: .*Provisioned Capacity, times: ["{count}", "{gib}"] }
            - { <<: *ssd_v2, meter: .*Provisioned IOPS, from: 3000, times: ["{count}", "{iops} - 3000"] }
            - { <<: *ssd_v2, meter: .*Provisioned Throughput.*, from: 125, times: ["{count}", "{mbps} - 125"] }
        - when: { "{kind}": UltraSSD_LRS }
          not-priced: whatif-gate has no prices for Ultra Disks
    - name: "data disk {item.lun}"
      at: [properties.virtualMachineProfile.storageProfile.dataDisks, properties.storageProfile.dataDisks]
      # A disk that leaves the list is only detached, and goes on costing.
      stays: true
      outlives-when: *left_behind
      skip-when: { "{item.createOption}": Attach }
      values: *disk_of_machine
      cases: *disk_cases

- types: [Microsoft.Compute/disks]
  parts:
    - values:
        count: ["1"]
        kind: ["{.sku.name}", Standard_LRS]
        gib: ["{.properties.diskSizeGB}"]
        iops: ["{.properties.diskIOPSReadWrite}"]
        mbps: ["{.properties.diskMBpsReadWrite}"]
        size-tier: *disk_tier
        # A Premium disk may pay for a faster tier than its size has.
        chosen-tier: [{ when: { "{.properties.tier}": 'P(?<number>\d+)', "{kind}": Premium_.* }, value: "{number}" }]
        tier: [{ largest-of: ["{size-tier}", "{chosen-tier}"] }, "{size-tier}"]
        hdd-tier: *hdd_tier
      cases: *disk_cases

- types: [Microsoft.Sql/servers/databases, Microsoft.Sql/servers/elasticPools]
  parts:
    - values: &sql
        # Azure gives a database that was deployed as S3 as Standard, with a capacity.
        objective:
          - { when: { "{.sku.name}": '[SP]\d+' }, value: "{.sku.name}" }
          - when: { "{.sku.name}": Standard }
            round-up: "{.sku.capacity}"
            to: [[10, S0], [20, S1], [50, S2], [100, S3], [200, S4], [400, S6], [800, S7], [1600, S9], [3000, S12]]
          - when: { "{.sku.name}": Premium }
            round-up: "{.sku.capacity}"
            to: [[125, P1], [250, P2], [500, P4], [1000, P6], [1750, P11], [4000, P15]]
        cores:
          - { when: { "{.sku.name}": '(GP|BC|HS)_Gen5_(?<number>\d+)' }, value: "{number}" }
          - { when: { "{.sku.capacity}": '[1-3]?[02468]|40|64|80|128' }, value: "{.sku.capacity}" }
        tier:
          - { when: { "{.sku.name}": GP_.* }, value: General Purpose }
          - { when: { "{.sku.name}": BC_.* }, value: Business Critical }
          - { when: { "{.sku.name}": HS_.* }, value: Hyperscale }
        replicas: ["{.properties.highAvailabilityReplicaCount}", "0"]
      skip-when: &pooled { "{.properties.elasticPoolId:set}{.sku.name}": "set.*|ElasticPool|System" }
      cases:
        - { when: { "{.sku.name}": "" }, not-priced: it states no size }
        - { when: { "{.sku.name}": .._S_.* }, not-priced: a serverless database is billed by usage }
        - { when: { "{.sku.name}": Free }, size: Free }
        - when: { "{.sku.name}": Basic }
          size: Basic
          charges: [{ service: SQL Database, product: SQL Database Single Basic, sku: B }]
        - when: { "{.sku.name}": (?<class>Basic|Standard|Premium)Pool }
          size: "{class} pool, {.sku.capacity} eDTUs"
          charges: [{ service: SQL Database, product: "SQL Database Elastic Pool - {class}", sku: "{.sku.capacity} DTU Pack" }]
        - when: { "{objective}": .+ }
          size: "{objective}"
          charges: [{ service: SQL Database, product: SQL Database Single (Standard|Premium), sku: "{objective}" }]
        - when: { "{.sku.name}": 'GP_Gen5(_\d+)?', "{.properties.zoneRedundant}": "true" }
          size: "{tier}, {cores} vCores, zone-redundant"
          charges:
            - &vcores { service: SQL Database, product: ".*Elastic Pool {tier} - Compute Gen5", sku: 1 vCore, meter: vCore, times: ["{cores}"] }
            - { <<: *vcores, sku: 1 vCore Zone Redundancy, meter: Zone Redundancy vCore }
        - when: { "{.sku.name}": 'HS_Gen5(_\d+)?' }
          size: "{tier}, {cores} vCores, {replicas} replicas"
          charges: [*vcores, { <<: *vcores, times: ["{cores}", "{replicas}"] }]
        - { when: { "{.sku.name}": '(GP|BC)_Gen5(_\d+)?' }, size: "{tier}, {cores} vCores", charges: [*vcores] }
    - name: SQL Server licence
      optional: true
      values: *sql
      skip-when: *pooled
      cases:
        - when: { "{.sku.name}": '(GP|BC)_Gen5(_\d+)?', "{.properties.licenseType}": "|LicenseIncluded" }
          size: "{tier}, {cores} vCores"
          charges:
            - { service: SQL Database, region: Global, product: ".*Elastic Pool {tier} - SQL License", meter: vCore, times: ["{cores}"] }
    - name: storage
      optional: true
      values:
        <<: *sql
        redundancy: [{ when: { "{.sku.name}": GP_.*, "{.properties.zoneRedundant}": "true" }, value: " Zone Redundancy" }, ""]
      skip-when: *pooled
      cases:
        - when: { "{.sku.name}": (GP|BC)_.*, "{.properties.maxSizeBytes}": '\d+' }
          size: "{.properties.maxSizeBytes:gib} GiB{redundancy}"
          charges:
            # Azure adds 30% for the log.
            - service: SQL Database
              product: ".*Elastic Pool {tier} - Storage"
              meter: "{tier}{redundancy} Data Stored"
              times: ["{.properties.maxSizeBytes:gib}", "1.3"]

- types: [Microsoft.DBforPostgreSQL/flexibleServers]
  parts:
    - values: &flexible
        copies: [{ when: { "{.properties.highAvailability.mode}": ZoneRedundant|SameZone }, value: "2" }, "1"]
        count: [{ product-of: ["{copies}", "{.properties.cluster.clusterSize}"] }, "{copies}"]
        gib: ["{.properties.storage.storageSizeGB}"]
      cases:
        - when: { "{.sku.name}": 'Standard_(?<size>B\w+)' }
          size: "{count} × {.sku.name}"
          charges:
            - { service: Azure Database for PostgreSQL, product: .*Flexible Server Burstable .*, sku: "{size}", times: ["{count}"] }
        - when: { "{.sku.name}": &series 'Standard_(?<family>[DE])(?<cores>\d+)(?<features>[a-z]*)_(?<version>v\d)' }
          size: "{count} × {.sku.name}"
          charges:
            - service: Azure Database for PostgreSQL
              product: ".*Flexible Server (General Purpose|Memory Optimized) {family}{features}{version} Series Compute"
              sku: 1 vCore
              times: ["{count}", "{cores}"]
    - name: storage
      optional: true
      always-there: true
      values: *flexible
      cases:
        - { when: { "{.properties.storage.type}": PremiumV2_LRS|UltraSSD_LRS }, not-priced: whatif-gate has no prices for this kind of disk }
        - when: { "{gib}": .+ }
          size: "{count} × {gib} GiB"
          charges:
            - &server_storage { service: Azure Database for PostgreSQL, product: .*Flexible Server Storage, meter: Storage Data Stored, times: ["{count}", "{gib}"] }

- types: [Microsoft.DBforMySQL/flexibleServers]
  parts:
    - values: *flexible
      cases:
        - when: { "{.sku.name}": 'Standard_(?<size>B\w+)' }
          size: "{count} × {.sku.name}"
          charges:
            - { service: Azure Database for MySQL, product: .*Flexible Server Burstable .*, meter: "{size}", times: ["{count}"] }
        - when: { "{.sku.name}": 'Standard_E(?<cores>\d+)i?ds_v5' }
          size: "{count} × {.sku.name}"
          charges:
            - { service: Azure Database for MySQL, product: .*Flexible Server Memory Optimized Edsv5 Series Compute, meter: "{cores} vCore", times: ["{count}"] }
        - when: { "{.sku.name}": *series }
          values:
            class: [{ when: { "{family}": D }, value: General Purpose }, Memory Optimized]
            # The price list has the first series that MySQL had without its name.
            series: [{ when: { "{features}{version}": dsv4 }, value: "" }, "{family}{features}{version}"]
          size: "{count} × {.sku.name}"
          charges:
            - service: Azure Database for MySQL
              product: ".*Flexible Server {class} {series} Series Compute"
              sku: 1 vCore
              times: ["{count}", "{cores}"]
    - name: storage
      optional: true
      always-there: true
      values: *flexible
      cases:
        - { when: { "{gib}": .+ }, size: "{count} × {gib} GiB", charges: [{ <<: *server_storage, service: Azure Database for MySQL }] }

- types: [Microsoft.Cache/redis]
  parts:
    - values:
        size: ["{.properties.sku.family}{.properties.sku.capacity}"]
        shards: [{ when: { "{.properties.shardCount}": '[1-9]\d*' }, value: "{.properties.shardCount}" }, "1"]
        replicas: ["{.properties.replicasPerPrimary}", "{.properties.replicasPerMaster}", "1"]
      cases:
        # The meter `Cache` is for a primary with one replica, and `Cache Instance` for one node.
        - when: { "{.properties.sku.name}": Premium, "{replicas}": "[2-9]" }
          size: "{shards} × Premium {size}, {replicas} replicas"
          charges:
            - &cache { service: Redis Cache, product: "Azure Redis Cache {.properties.sku.name}", meter: "{size} Cache", times: ["{shards}"] }
            - { <<: *cache, meter: "{size} Cache Instance", times: ["{shards}", "{replicas} - 1"] }
        - { size: "{shards} × {.properties.sku.name} {size}", charges: [*cache] }

- types: [Microsoft.ContainerService/managedClusters]
  parts:
    - name: control plane
      optional: true
      cases:
        - { when: { "{.sku.name}": Automatic }, not-priced: an Automatic cluster picks its own nodes }
        - when: { "{.sku.tier}": Standard|Paid }
          size: Standard
          charges: [&control_plane { service: Azure Kubernetes Service, product: Azure Kubernetes Service, meter: Standard Uptime SLA }]
        - { when: { "{.sku.tier}": Premium }, size: Premium, charges: [{ <<: *control_plane, meter: Standard Long Term Support }] }
    - name: "node pool {item.name}"
      at: [properties.agentPoolProfiles]
      child: agentPools
      stays: true
      values: &pool
        size: ["{item.vmSize}"]
        count: [{ largest-of: ["{item.count}", "{item.minCount}"] }, "{item.count}", "{item.minCount}"]
        system: ["{item.osType}", Linux]
        product: [{ when: { "{system}": Windows }, value: ".*Series Windows" }, *linux]
      cases: &pool_cases
        - { when: { "{item.scaleSetPriority}": Spot }, not-priced: a Spot price changes all the time }
        - { when: { "{item.enableAutoScaling}": "true" }, size: "{count} × {size}, {system}, before it scales", charges: *compute }
        - { size: "{count} × {size}, {system}", charges: *compute }

- types: [Microsoft.ContainerService/managedClusters/agentPools]
  parts:
    - { at: [properties], values: *pool, cases: *pool_cases }

- types: [Microsoft.ApiManagement/service]
  parts:
    - values: { count: ["{.sku.capacity}", "1"] }
      cases:
        - { when: { "{.sku.name}": Consumption }, size: "Consumption, billed by usage" }
        - when: { "{.sku.name}": Premium }
          size: "{count} × Premium"
          charges:
            - &first_unit { service: API Management, meter: "{.sku.name} Unit" }
            - { service: API Management, meter: Secondary Unit, times: ["{count} - 1"] }
        - when: { "{.sku.name}": .*V2 }
          size: "{count} × {.sku.name}"
          charges: [*first_unit, { service: API Management, meter: "{.sku.name} Secondary Unit", times: ["{count} - 1"] }]
        - { size: "{count} × {.sku.name}", charges: [{ <<: *first_unit, times: ["{count}"] }] }
    - name: "gateway in {item.location}"
      at: [properties.additionalLocations]
      cases: [{ when: { "{item.sku.capacity}": .* }, not-priced: whatif-gate has no prices for further regions }]

- types: [Microsoft.Network/azureFirewalls]
  parts:
    - values:
        tier: ["{.properties.sku.tier}", Standard]
        place: [{ when: { "{.properties.sku.name}": AZFW_Hub }, value: " Secured? Virtual Hub" }, ""]
      cases:
        - { size: "{tier}", charges: [{ service: Azure Firewall, meter: "{tier}{place:pattern} Deployment" }] }

- types: [Microsoft.Network/virtualNetworkGateways]
  parts:
    - values: { sku: ["{.properties.sku.name}"] }
      cases:
        - { when: { "{sku}": ErGwScale }, not-priced: it scales by itself }
        - when: { "{.properties.gatewayType}": ExpressRoute }
          values: { sku: [{ when: { "{sku}": UltraPerformance }, value: Ultra High Performance }, "{sku}"] }
          size: "ExpressRoute {sku}"
          charges: [{ service: ExpressRoute, product: ExpressRoute .*Gateway, meter: "{sku} Gateway" }]
        - { size: "{sku}", charges: [{ service: VPN Gateway, meter: "{sku}( Gateway)?" }] }

- types: [Microsoft.Network/applicationGateways]
  parts:
    - values:
        sku: ["{.properties.sku.name}"]
        count: ["{.properties.autoscaleConfiguration.minCapacity}", "{.properties.sku.capacity}"]
        product: [{ when: { "{sku}": (?<class>Standard|WAF)_v2 }, value: "{class}" }, Basic]
      cases:
        - when: { "{sku}": .*_v2|Basic }
          size: "{sku}, capacity {count}"
          charges:
            - &fixed_cost { service: Application Gateway, product: "Application Gateway {product} v2", meter: .*Fixed Cost }
            # Each instance reserves ten capacity units, which are billed whether or not they are used.
            - { <<: *fixed_cost, meter: .*Capacity Units, times: ["{count}", "10"] }
        - when: { "{sku}": (?<class>Standard|WAF)_(?<size>Small|Medium|Large) }
          values: { product: [{ when: { "{class}": WAF }, value: WAF }, Basic] }
          size: "{count} × {sku}"
          charges: [{ service: Application Gateway, product: "{product} Application Gateway", meter: "{size} Gateway", times: ["{count}"] }]

- types: [Microsoft.ContainerRegistry/registries]
  parts:
    - cases: [{ size: "{.sku.name}", charges: [{ service: Container Registry, meter: "{.sku.name} Registry Unit" }] }]

- types: [Microsoft.ServiceBus/namespaces]
  parts:
    - values: { count: ["{.sku.capacity}", "1"] }
      cases:
        - { when: { "{.sku.name}": Basic }, size: "Basic, billed by usage" }
        - when: { "{.sku.name}": Standard }
          size: Standard, which a subscription pays only once
          charges: [{ service: Service Bus, meter: Standard Base Unit, unit: 1/Month }]
        - when: { "{.sku.name}": Premium }
          size: "{count} × Premium"
          charges: [{ service: Service Bus, meter: Premium Messaging Unit, times: ["{count}"] }]

- types: [Microsoft.Network/publicIPAddresses]
  parts:
    - values:
        sku: [{ when: { "{.sku.tier}": Global }, value: Global }, "{.sku.name}"]
        allocation: [{ when: { "{sku}": Basic }, value: "{.properties.publicIPAllocationMethod}" }, Static]
      cases:
        - { when: { "{.properties.publicIPAddressVersion}": IPv6 }, size: IPv6 }
        - { when: { "{.properties.publicIPPrefix:set}": set }, size: paid for with its prefix }
        - size: "{sku}, {allocation}"
          charges: [{ service: Virtual Network, product: IP Addresses, meter: "{sku} IPv4 {allocation} Public IP" }]

- types: [Microsoft.App/managedEnvironments]
  parts:
    - name: "workload profile {item.name}"
      at: [properties.workloadProfiles]
      skip-when: { "{item.workloadProfileType}": Consumption.* }
      cases: [{ when: { "{item.minimumCount}": .* }, not-priced: whatif-gate has no prices for dedicated profiles }]

- types: [Microsoft.Insights/autoscaleSettings]
  parts:
    - name: "profile {item.name}"
      at: [properties.profiles]
      skip-when: { "{item.capacity.minimum}": "[01]" }
      cases: [{ not-priced: its minimum sets the count of another resource }]

# These have a sizeable fixed price, so a total must not leave them out silently.
- types:
    - Microsoft.AAD/domainServices
    - Microsoft.AnalysisServices/servers
    - Microsoft.AVS/privateClouds
    - Microsoft.AppPlatform/Spring
    - Microsoft.Cache/redisEnterprise
    - Microsoft.Cdn/profiles
    - Microsoft.Compute/hostGroups/hosts
    - Microsoft.ContainerRegistry/registries/replications
    - Microsoft.DBforMySQL/servers
    - Microsoft.DBforPostgreSQL/servers
    - Microsoft.DocumentDB/mongoClusters
    - Microsoft.EventHub/clusters
    - Microsoft.EventHub/namespaces
    - Microsoft.Fabric/capacities
    - Microsoft.HDInsight/clusters
    - Microsoft.KeyVault/managedHSMs
    - Microsoft.Kusto/clusters
    - Microsoft.NetApp/netAppAccounts/capacityPools
    - Microsoft.Network/bastionHosts
    - Microsoft.Network/ddosProtectionPlans
    - Microsoft.Network/dnsResolvers/inboundEndpoints
    - Microsoft.Network/dnsResolvers/outboundEndpoints
    - Microsoft.Network/expressRouteCircuits
    - Microsoft.Network/expressRouteGateways
    - Microsoft.Network/natGateways
    - Microsoft.Network/virtualHubs
    - Microsoft.Network/vpnGateways
    - Microsoft.PowerBIDedicated/capacities
    - Microsoft.Search/searchServices
    - Microsoft.SignalRService/signalR
    - Microsoft.Sql/managedInstances
    - Microsoft.Synapse/workspaces/sqlPools
    - Microsoft.Web/hostingEnvironments
  parts:
    - cases:
        - when: { "{.sku.name}{.sku.capacity}{.properties.vCores}{.properties.replicaCount}{.properties.partitionCount}": .* }
          not-priced: whatif-gate has no prices for this type

# docs/kubernetes.md is the guide to these values.

image:
  repository: sayline  # build deploy/Dockerfile, and push it to a registry of yours
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # names

kafka:
  bootstrapServers: kafka:9092  # for KEDA, a name that its own namespace can resolve
  tls:
    enabled: false  # a CA or a certificate implies it
    ca: {secret: "", key: ca.crt}
    cert: {secret: "", key: tls.crt}  # with `key`, for mutual TLS
    key: {secret: "", key: tls.key}
    keyPassword: {secret: "", key: password}
  sasl:
    mechanism: ""  # plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam
    username: ""  # for oauthbearer, the client's id; aws-msk-iam takes neither this nor a password
    password: {secret: "", key: password}
  settings: {}  # further flags for the workers and the Job, such as `oauth-token-url: https://…`

topics:
  createWith: job  # job, strimzi or none
  partitions: 12  # of every topic, whoever creates it; also the most replicas of a worker
  deadLetters: sayline.dead-letters
  strimzi:
    cluster: ""  # the name of the Kafka resource
    namespace: ""  # the one that its Topic Operator watches; by default the release's

autoscaling:
  # `hpa` scales on CPU, which follows the load as long as the workers pace their batches.
  with: hpa  # hpa, keda or none
  prometheusAddress: ""  # with it and the PodMonitor, KEDA scales on the busy fraction, not CPU
  behavior:  # every change of replicas is a rebalance, so shrink seldom
    scaleUp:
      stabilizationWindowSeconds: 30
      policies:
        - {type: Percent, value: 100, periodSeconds: 60}
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Percent, value: 10, periodSeconds: 120}

monitoring:
  podMonitor: false
  alerts: false
  dashboard: false
  labels: {}  # those by which your Prometheus selects PodMonitors and rules
  lateSeconds: 1  # SaylineLate fires when one message in twenty takes longer

# `sayline serve`: HTTP and WebSocket, with no broker. It takes `image`, `modelSource`, `files`,
# `serviceAccountName`, `podAnnotations`, `nodeSelector` and `tolerations` from `workerDefaults`,
# unless you set them here.
server:
  enabled: false
  token: {secret: "", key: token}  # required: the bearer token that callers send
  replicas: 2  # 0 leaves the count to an autoscaler of yours
  host: 0.0.0.0  # "::" in an IPv6 cluster
  port: 8000  # of the pods and of the Service
  models:  # shipped models' names, or paths under /models or /files; by default the shipped ones
    nlg: []
    punctuation: ""
    translation: ""  # it needs an image built with EXTRAS=translation
  settings: {}  # further flags, such as `lookahead: 2`; a list repeats its flag
  resources:  # enough for 500 streams. Raise the memory for a translation model
    requests: {cpu: "1", memory: 384Mi}
    limits: {memory: 768Mi}

# One Deployment each. An entry may also set anything in `workerDefaults`.
workers:
  nlg:
    kind: nlg
    inputTopic: dialogue.acts
    outputTopic: dialogue.responses
  punctuation:
    kind: punctuation
    inputTopic: asr.networks
    outputTopic: translation.networks
    stateTopic: sayline.stream-state
  translation:
    enabled: false  # it needs `models`, and an image built with EXTRAS=translation
    kind: translation
    inputTopic: translation.networks
    outputTopic: translation.texts
    targets: {lag: 5}  # a replica translates about one message a second
    resources:  # not measured: it depends on your model
      requests: {memory: 1Gi}
      limits: {memory: 2Gi}

workerDefaults:
  enabled: true
  group: ""  # sayline-NAME
  image: {}  # what differs from `image` above
  httpPort: 8080  # probes and metrics
  settings: {}  # further flags, such as `max-age: 2`; a list repeats its flag

  models: []  # shipped models' names, or paths under /models or /files; by default the kind's own
  modelSource:
    volume: {}  # mounted at /models, such as `persistentVolumeClaim: {claimName: models}`
    initContainer: {}  # `image`, `command` and so on, of a container that fills /models
    revision: ""  # change it whenever these or `files.configMap` change, and the pods roll
  files:  # mounted at /files, such as examples for `models` and wordings for `settings.templates`
    inline: {}  # UTF-8 text by file name; the pods roll when it changes
    configMap: ""  # the name of a ConfigMap of yours, whose keys are file names

  minReplicas: 2  # without autoscaling, the replicas
  maxReplicas: 0  # 0 for as many as there are partitions
  targets:  # for each replica
    lag: 100
    busyFraction: 0.5
    cpu: 750m

  resources:  # measured: up to one core and about 200 MB. A CPU limit would only add pauses
    requests: {cpu: "1", memory: 256Mi}
    limits: {memory: 512Mi}
  serviceAccountName: ""
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

apiVersion: v2
name: sayline
description: Kafka workers that turn dialogue acts into sentences and punctuate speech
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"

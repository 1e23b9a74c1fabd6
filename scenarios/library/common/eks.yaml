# An EKS cluster whose admins are let in by aws-auth alone, and whose runner has an access entry.
format: 1

params:
  admins: |
    - rolearn: arn:aws:iam::111122223333:role/platform-admins
      username: platform-admin
      groups: [system:masters]
  nodes: |
    - rolearn: arn:aws:iam::111122223333:role/nodes
      username: system:node:{{EC2PrivateDNSName}}
      groups: [system:bootstrappers, system:nodes]

identities:
  runner:
    principal: arn:aws:iam::111122223333:role/terraform
    accessEntry: true
  admins:
    principal: arn:aws:iam::111122223333:role/platform-admins
  nodes:
    principal: arn:aws:iam::111122223333:role/nodes

invariants:
  admins keep access:
    always: can('admins', 'get', 'pods')
    finally: can('admins', 'get', 'pods')

# Alerts on `wxtoken status --prometheus`. To collect it, run this every minute in the directory of node_exporter's
# textfile collector. It has no &&, because status exits non-zero just when the metrics matter.
#
#   wxtoken status --prometheus >wxtoken.tmp; mv wxtoken.tmp wxtoken.prom
#   wxtoken status --locks --prometheus >jobs.tmp; mv jobs.tmp wxtoken-jobs.prom
#
# The second line is for jobs under `wxtoken lock --record` or `--once`. All hosts report the same tokens and jobs, so
# the alerts on them fire once for the fleet.
groups:
  - name: wxtoken
    rules:
      - alert: WxtokenNoToken
        expr: max by (app, kind) (wxtoken_token_state) == 2
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.app }} has no usable {{ $labels.kind }}"
          description: "`wxtoken status {{ $labels.app }}` names the cause and the fix."

      - alert: WxtokenExpiringSoon
        expr: min by (app, kind) (wxtoken_token_expires_in_seconds and wxtoken_token_state == 1) < 900
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The {{ $labels.kind }} of {{ $labels.app }} ends in {{ $value | humanizeDuration }}"
          description: "Its renewal is in trouble: `wxtoken status {{ $labels.app }}` names the cause and the fix."

      - alert: WxtokenRenewalInTrouble
        expr: >
          max by (app, kind) (wxtoken_token_state and on (instance) wxtoken_store_up == 1) == 1
          unless on (app, kind) wxtoken_token_expires_in_seconds < 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The renewal of the {{ $labels.kind }} of {{ $labels.app }} is overdue or failing"
          description: "It still works. `wxtoken status {{ $labels.app }}` names the cause and the fix."

      - alert: WxtokenHostFailing
        expr: max by (app, kind) (wxtoken_token_failing_hosts and wxtoken_token_state == 0) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Some hosts cannot renew the {{ $labels.kind }} of {{ $labels.app }}"
          description: "Others cover for them. `wxtoken status {{ $labels.app }}` lists them, each with its error."

      - alert: WxtokenRedisDown
        expr: wxtoken_store_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis"
          description: "No lock can be taken there, and tokens come from its own copies. Run `wxtoken doctor` there."

      - alert: WxtokenStatusUnknown
        expr: wxtoken_state == 3
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "`wxtoken status` fails on {{ $labels.instance }}"
          description: "The config is bad, or Redis refuses the login. Run `wxtoken doctor` there."

      - alert: WxtokenAlertsNotDelivered
        expr: max(wxtoken_alert_receivers_failing) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A receiver in [[notify]] is not getting the alerts of wxtoken"
          description: "`wxtoken status` names it and the cause. `wxtoken doctor --notify` sends a test."

      - alert: WxtokenMetricsStale
        expr: time() - wxtoken_status_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "The metrics of wxtoken on {{ $labels.instance }} are {{ $value | humanizeDuration }} old"
          description: "The other alerts are blind there. Check the job that runs `wxtoken status --prometheus`."

      # 26 hours suits a daily job. For another schedule, copy this rule, and select the jobs with {name="..."} in both.
      - alert: WxtokenJobMissed
        expr: time() - max by (name) (wxtoken_job_last_success_timestamp_seconds) > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: "The job {{ $labels.name }} has not succeeded for more than a day"
          description: "`wxtoken status --locks --history {{ $labels.name }}` shows its last runs."

      - alert: WxtokenJobFailed
        expr: max by (name) (wxtoken_job_last_exit_status != 0)
        labels:
          severity: warning
        annotations:
          summary: "The last run of the job {{ $labels.name }} failed, or never ended"
          description: "`wxtoken status --locks --history {{ $labels.name }}` names the host and the exit status."

      - alert: WxtokenJobHistoryUnreadable
        expr: wxtoken_job_history_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot read the runs of jobs"
          description: "The alerts on jobs are blind there. `wxtoken status --locks --history` says why."

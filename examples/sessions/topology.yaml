# Visits, then visits for each day: a window after a window.
#
# A user's visit ends 30 minutes after their last page view. It counts for the day in Paris
# on which it started, so a day closes once its last visit has. The clocks go forward on
# 30 March, which makes that day 23 hours long.
#
# From cron, use `run --drain`: it leaves visits and days open for the next run.
name: sessions

spouts:
  views:
    type: file
    path: views.csv
    fields: {user: string, at: time, page: string}
    watermark: {field: at, delay: 5m}

sinks:
  visits: {type: file, path: visits.csv}
  days: {type: file, path: days.csv}

streams:
  visits:
    from: views
    operations:
      - group_by: [user]
      - window:
          session: 30m
          time: at
          aggregate:
            pages: count()
            entry_page: min_by(page, at)
            last_view: max(at)
      - sink: visits

  days:
    from: visits
    operations:
      - window:
          tumbling: 1d
          zone: Europe/Paris
          time: window_start
          aggregate:
            visits: count()
            users: count_distinct(user)
            pages_per_visit: avg(pages)
      - each: {day: 'format_time(window_start, "%Y-%m-%d", "Europe/Paris")'}
      - project: [day, visits, users, pages_per_visit]
      - sink: days

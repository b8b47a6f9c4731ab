import type { ReactNode } from 'react';
import { Bar, BarChart, type BarShapeProps, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { count, dollars } from '../parts/format.js';
import { type Day, dayName } from './periods.js';
import { Cost } from './sums.js';

const TICK = { fill: 'var(--muted)', fontSize: 12 };
const INCOMPLETE = { fill: 'url(#stripes)', stroke: 'var(--warn)' };
const COMPLETE = { fill: 'var(--accent)' };
/** An incomplete day must be seen even if nothing of its cost is known. */
const LEAST_INCOMPLETE_HEIGHT = 8;

export function CostChart({ days }: { days: Day[] }): ReactNode {
  const bar = ({ x, y, width, height, payload }: BarShapeProps): ReactNode => {
    const look = (payload as Day).cost_complete ? COMPLETE : INCOMPLETE;
    return <rect x={x} y={y} width={width} height={height} {...look} />;
  };
  return (
    <div className="card stack">
      <BarChart responsive width="100%" height={260} data={days} title="Cost by day" maxBarSize={48}>
        <defs>
          <pattern
            id="stripes"
            width="5"
            height="5"
            patternUnits="userSpaceOnUse"
            patternTransform="rotate(45)"
          >
            <rect width="2" height="5" fill="var(--warn)" />
          </pattern>
        </defs>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="id"
          tickFormatter={dayName}
          tick={TICK}
          minTickGap={24}
          interval="equidistantPreserveStart"
          stroke="var(--edge)"
        />
        <YAxis
          width="auto"
          tickFormatter={(amount: number) => dollars(String(amount))}
          tick={TICK}
          axisLine={false}
          tickLine={false}
        />
        <Tooltip
          cursor={{ fill: 'var(--sunken)' }}
          isAnimationActive={false}
          content={({ label }) => <DayTip day={days.find(({ id }) => id === label)} />}
        />
        <Bar
          dataKey={(day: Day) => Number(day.cost_usd)}
          shape={bar}
          minPointSize={(_, index) => (days[index]?.cost_complete ? 0 : LEAST_INCOMPLETE_HEIGHT)}
          isAnimationActive={false}
        />
      </BarChart>
      {days.some((day) => !day.cost_complete) && (
        <p className="row muted small">
          <svg width="14" height="14" aria-hidden>
            <rect width="14" height="14" {...INCOMPLETE} />
          </svg>
          Striped days are incomplete.
        </p>
      )}
    </div>
  );
}

function DayTip({ day }: { day?: Day }): ReactNode {
  return (
    <div role="status">
      {day && (
        <div className="card small">
          <strong>{dayName(day.id)}</strong>
          <p>
            <Cost sum={day} />
          </p>
          <p className="muted">Sessions: {count(day.session_count)}</p>
        </div>
      )}
    </div>
  );
}

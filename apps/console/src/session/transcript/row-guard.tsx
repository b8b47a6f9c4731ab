import { Component, type ReactNode } from 'react';
import { Link } from 'react-router';

/** Content can have any shape, and one row that cannot be drawn must not take the others with it. */
export class RowGuard extends Component<{ seq: number; children: ReactNode }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    return (
      <p className="remark">
        Event {this.props.seq} cannot be shown here. It is in <Link to="log">the log</Link>.
      </p>
    );
  }
}
